package billing

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/fleet"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
)

const (
	watchInterval = 2 * time.Second
	// pollsUntilLost is how many consecutive polls must find an overdue instance. Just after a Postgres outage, every
	// instance seems overdue for a moment.
	pollsUntilLost = 3
)

// watchFleet records the incidents that the instances' heartbeats show, until ctx ends. It ignores errors, because the
// catalog logs an outage, and the heartbeats that show an incident are kept for an hour.
func (s *Service) watchFleet(ctx context.Context) {
	overduePolls := 0
	periodic.Every(ctx, watchInterval, func() {
		_ = s.recordOlderRelease(ctx)
		if isOverdue, _ := s.DB.HasOverdueInstance(ctx, fleet.HeartbeatTimeout); isOverdue {
			overduePolls++
		} else {
			overduePolls = 0
		}
		if overduePolls >= pollsUntilLost {
			_ = s.DB.RecordIncident(ctx, model.InstanceLost, s.Now())
		}
	})
}

func (s *Service) recordOlderRelease(ctx context.Context) error {
	older, err := s.DB.InstancesLacking(ctx, model.FeatureMeters)
	if err != nil || len(older) == 0 {
		return err
	}
	return s.DB.RecordIncident(ctx, model.OlderRelease, s.Now())
}
