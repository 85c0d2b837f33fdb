// Package fleet lets the instances know of each other, through heartbeats in Postgres.
package fleet

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	interval = time.Second
	// Overdue is the silence after which an instance counts as gone.
	Overdue = 5 * interval
)

// Member is one instance. It keeps its limiter's share in step with the fleet.
type Member struct {
	db       *postgres.DB
	id, name string
	limiter  *limiter.Limiter
	degraded func() int64
	size     atomic.Int64
}

// Join sends the first heartbeat. Degraded counts the instance's degraded checks.
func Join(ctx context.Context, db *postgres.DB, name string, l *limiter.Limiter, degraded func() int64) (*Member, error) {
	m := &Member{db: db, id: rand.Text(), name: name, limiter: l, degraded: degraded}
	return m, m.beat(ctx, true)
}

// Size returns the number of live instances, as last heard.
func (m *Member) Size() int64 {
	return m.size.Load()
}

// Run sends heartbeats until ctx ends. While they fail, the share stays as it is:
// the catalog reports the outage.
func (m *Member) Run(ctx context.Context) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	// Just after an outage of Postgres, the others are overdue through no fault of theirs.
	const beatsToSettle = 2
	for last, steady := time.Now(), beatsToSettle; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if time.Since(last) > Overdue-2*interval {
			steady = 0
		}
		if m.beat(ctx, steady >= beatsToSettle) == nil {
			last, steady = time.Now(), steady+1
		}
	}
}

func (m *Member) beat(ctx context.Context, resize bool) error {
	ctx, cancel := context.WithTimeout(ctx, Overdue)
	defer cancel()
	rank, size, err := m.db.Beat(ctx, m.id, m.name, m.degraded(), Overdue)
	if err == nil && resize {
		m.limiter.SetFleet(rank, size)
		m.size.Store(int64(size))
	}
	return err
}

// Leave hands the instance's share to the others sooner than its silence would.
func (m *Member) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), interval)
	defer cancel()
	_ = m.db.Leave(ctx, m.id)
}
