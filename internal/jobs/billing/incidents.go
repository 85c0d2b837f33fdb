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
	// looksUntilLost allows for the end of a Postgres outage, when every instance looks overdue for a moment.
	looksUntilLost = 3
)

// watchFleet records the incidents that the instances' heartbeats show, until ctx ends. It ignores
// errors, because the catalog logs an outage, and an incident shows for an hour.
func (s *Service) watchFleet(ctx context.Context) {
	overdueLooks := 0
	periodic.Every(ctx, watchInterval, func() {
		_ = s.recordOlderRelease(ctx)
		if isOverdue, _ := s.DB.HasOverdueInstance(ctx, fleet.HeartbeatTimeout); isOverdue {
			overdueLooks++
		} else {
			overdueLooks = 0
		}
		if overdueLooks >= looksUntilLost {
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
