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
func (b *Book) watchFleet(ctx context.Context) {
	overdueLooks := 0
	periodic.Every(ctx, watchInterval, func() {
		_ = b.recordOlderRelease(ctx)
		overdueLooks++
		if isOverdue, _ := b.DB.HasOverdueInstance(ctx, fleet.HeartbeatTimeout); !isOverdue {
			overdueLooks = 0
		}
		if overdueLooks >= looksUntilLost {
			_ = b.DB.RecordIncident(ctx, model.InstanceLost, b.Now())
		}
	})
}

func (b *Book) recordOlderRelease(ctx context.Context) error {
	older, err := b.DB.InstancesLacking(ctx, model.Meters)
	if err != nil || len(older) == 0 {
		return err
	}
	return b.DB.RecordIncident(ctx, model.OlderRelease, b.Now())
}
