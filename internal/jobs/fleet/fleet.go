// Package fleet tracks the live instances through heartbeats in Postgres.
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
	// HeartbeatTimeout is the time without a heartbeat after which an instance counts as gone.
	HeartbeatTimeout = 5 * interval
)

// Member is one instance. It tells its limiter the fleet's size, which sets the instance's share of a limit.
type Member struct {
	DB      *postgres.DB
	Name    string
	Limiter *limiter.Limiter
	// Degraded counts the checks that the instance has decided without Redis.
	Degraded func() int64
	Warnings func() []model.Warning
	// Checks counts the checks that the instance has allowed or refused.
	Checks func() int64
	Now    func() time.Time
	// SendsMail makes every instance queue mail about the events that it raises.
	SendsMail bool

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
		ChecksPerSecond: m.rate.perSecond(m.Now(), m.Checks()), SendsMail: m.SendsMail,
	}
}

func (m *Member) resize(rank, size int) {
	m.Limiter.SetFleet(rank, size)
	m.size.Store(int64(size))
}

// Size returns the last known number of live instances.
func (m *Member) Size() int64 {
	return m.size.Load()
}

// Run sends heartbeats until ctx ends. While they fail, the instance keeps its share. Failures are
// not logged here, because the catalog logs the outage.
func (m *Member) Run(ctx context.Context) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	// Just after a Postgres outage, live instances look overdue, so the first heartbeats do not
	// resize the fleet.
	const beatsBeforeResize = 2
	lastSuccess, consecutive := time.Now(), beatsBeforeResize
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if time.Since(lastSuccess) > HeartbeatTimeout-2*interval {
			consecutive = 0
		}
		if m.sendHeartbeat(ctx, consecutive >= beatsBeforeResize) == nil {
			lastSuccess = time.Now()
			consecutive++
		}
	}
}

func (m *Member) sendHeartbeat(ctx context.Context, resize bool) error {
	ctx, cancel := context.WithTimeout(ctx, HeartbeatTimeout)
	defer cancel()
	rank, size, err := m.DB.SaveHeartbeat(ctx, m.heartbeat(), HeartbeatTimeout)
	if err == nil && resize {
		m.resize(rank, size)
	}
	return err
}

// Leave deregisters the instance, so that the others take over its share without waiting for the timeout.
func (m *Member) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), interval)
	defer cancel()
	_ = m.DB.Leave(ctx, m.id)
}
