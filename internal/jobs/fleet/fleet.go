// Package fleet lets the instances know of each other, through heartbeats in Postgres.
package fleet

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	interval = time.Second
	// HeartbeatTimeout is the silence after which an instance counts as gone.
	HeartbeatTimeout = 5 * interval
)

// Member is one instance. It keeps its limiter's share in step with the fleet.
type Member struct {
	DB      *postgres.DB
	Name    string
	Limiter *limiter.Limiter
	// Degraded counts the checks that the instance has decided without Redis.
	Degraded func() int64
	Warnings func() []model.Warning
	// Checks counts the checks that it has allowed, or answered with a 429.
	Checks func() int64
	Now    func() time.Time

	id   string
	rate rateMeter
	size atomic.Int64
}

// Join sends the first heartbeat.
func (m *Member) Join(ctx context.Context) error {
	m.id = rand.Text()
	rank, size, err := m.DB.Join(ctx, m.heartbeat(), HeartbeatTimeout)
	if err == nil {
		m.resize(rank, size)
	}
	return err
}

func (m *Member) heartbeat() postgres.Heartbeat {
	return postgres.Heartbeat{
		ID: m.id, Name: m.Name, Features: model.Features, Degraded: m.Degraded(), Warnings: m.Warnings(),
		ChecksPerSecond: m.rate.perSecond(m.Now(), m.Checks()),
	}
}

func (m *Member) resize(rank, size int) {
	m.Limiter.SetFleet(rank, size)
	m.size.Store(int64(size))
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
		if time.Since(last) > HeartbeatTimeout-2*interval {
			steady = 0
		}
		if m.beat(ctx, steady >= beatsToSettle) == nil {
			last, steady = time.Now(), steady+1
		}
	}
}

func (m *Member) beat(ctx context.Context, resize bool) error {
	ctx, cancel := context.WithTimeout(ctx, HeartbeatTimeout)
	defer cancel()
	rank, size, err := m.DB.SaveHeartbeat(ctx, m.heartbeat(), HeartbeatTimeout)
	if err == nil && resize {
		m.resize(rank, size)
	}
	return err
}

// Leave hands the instance's share to the others sooner than its silence would.
func (m *Member) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), interval)
	defer cancel()
	_ = m.DB.Leave(ctx, m.id)
}
