// Package checkpoint saves checkpoints of quotas and balances in Postgres, and restores them when Redis has lost
// data. It also sends credits to Redis, and stores the pending charges that an instance could not apply before it stopped.
package checkpoint

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// maxUnsaved limits the buffer to about 150 MB while Postgres is unavailable.
	maxUnsaved = 500_000

	// As in package usage, the pause before a save grows with the number of checkpoints to save.
	pausePerCheckpoint = time.Millisecond
	maxPause           = 2500 * time.Millisecond

	// batchSize splits a large backlog, so that each batch is saved within saveTimeout.
	batchSize   = 10_000
	saveTimeout = time.Minute
)

// Manager buffers, saves and restores checkpoints. It is safe for concurrent use. Its fields
// must be set before it is used, except that [Manager.Add] needs none.
type Manager struct {
	DB      *postgres.DB
	Limiter *limiter.Limiter
	Store   Store
	Now     func() time.Time
	Log     *slog.Logger

	mu      sync.Mutex
	unsaved map[limiter.Quota]*entry
	dropped int64               // checkpoints dropped because the buffer was full
	saving  *semaphore.Weighted // a mutex whose wait can be cancelled
	// isUrgent is set while the checkpoint of a balance that has run out is unsaved.
	isUrgent bool
	// lostBalances holds the ids of the accounts whose balance a check did not find.
	lostBalances map[int64]bool
}

// entry holds the largest totals seen for a quota.
type entry struct {
	limiter.Checkpoint
	// regressed is true if a later checkpoint had lower totals, which means that Redis has lost data.
	regressed bool
}

// Add buffers a checkpoint until the next save. Pass it to [limiter.WithCheckpoints].
func (m *Manager) Add(c limiter.Checkpoint) {
	c.Rule = strings.ToLower(c.Rule)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.isUrgent = m.isUrgent || c.RunsOut
	m.merge(entry{Checkpoint: c})
}

func (m *Manager) merge(c entry) {
	existing := m.unsaved[c.Quota]
	if existing == nil {
		if m.unsaved == nil {
			m.unsaved = map[limiter.Quota]*entry{}
		}
		if len(m.unsaved) < maxUnsaved {
			m.unsaved[c.Quota] = new(c)
		} else {
			m.dropped++
		}
		return
	}
	if c.At.Before(existing.At) {
		c, *existing = *existing, c // From here on, c is the later of the two.
	}
	decreased := c.At.After(existing.At) && (c.Charged < existing.Charged || c.Refunded < existing.Refunded)
	existing.regressed = existing.regressed || c.regressed || decreased
	existing.Charged, existing.Refunded = max(existing.Charged, c.Charged), max(existing.Refunded, c.Refunded)
	existing.At, existing.Limit, existing.Shadow = c.At, c.Limit, c.Shadow
}

// Backlog returns the number of quotas whose latest checkpoint is not yet saved.
func (m *Manager) Backlog() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.unsaved)
}

// Dropped returns how many checkpoints were dropped because the buffer was full.
func (m *Manager) Dropped() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dropped
}

// Run saves, restores and applies pending charges until ctx ends.
// After the last check, call [Manager.SavePending] and [Manager.Save].
func (m *Manager) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() { periodic.Job{Do: m.Recover, ErrorMessage: "cannot restore quotas"}.Run(ctx, m.Log) })
	jobs.Go(func() {
		periodic.Job{Do: m.ApplyPending, ErrorMessage: "cannot apply pending quota charges"}.Run(ctx, m.Log)
	})
	jobs.Go(func() {
		periodic.Job{Do: m.RepairBalances, ErrorMessage: "cannot send balances to Redis"}.Run(ctx, m.Log)
	})
	periodic.Job{Do: m.Save, Pause: m.pause, ErrorMessage: "cannot save quotas; they wait in memory"}.Run(ctx, m.Log)
}

func (m *Manager) pause() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isUrgent {
		return 0
	}
	return min(time.Duration(len(m.unsaved))*pausePerCheckpoint, maxPause)
}

// Save stores the buffered checkpoints. It immediately restores any quota whose counter has regressed,
// so a quota in use survives eviction without waiting for [Manager.Recover]. It also restores quotas
// with a refund, because an earlier restore may have missed the refund while it was buffered.
func (m *Manager) Save(ctx context.Context) error {
	m.mu.Lock()
	if m.saving == nil {
		m.saving = semaphore.NewWeighted(1)
	}
	m.mu.Unlock()
	if err := m.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.saving.Release(1)
	m.mu.Lock()
	unsaved := m.unsaved
	m.unsaved, m.isUrgent = make(map[limiter.Quota]*entry, len(unsaved)), false
	m.mu.Unlock()

	entries := slices.Collect(maps.Values(unsaved))
	for first := 0; first < len(entries); first += batchSize {
		if err := m.saveBatch(ctx, entries[first:min(first+batchSize, len(entries))]); err != nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			for _, c := range entries[first:] {
				m.merge(*c)
			}
			return err
		}
	}
	return nil
}

func (m *Manager) saveBatch(ctx context.Context, batch []*entry) error {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	var rows, toRestore []postgres.Checkpoint
	for _, c := range batch {
		row := postgres.NewCheckpoint(&c.Checkpoint)
		rows = append(rows, row)
		if c.regressed || c.Refunded > 0 {
			toRestore = append(toRestore, row)
		}
	}
	ahead, err := m.DB.SaveCheckpoints(ctx, rows)
	if err != nil {
		return err
	}
	_ = m.restore(ctx, append(toRestore, ahead...)) // if this fails, the quota's next checkpoint retries it
	return nil
}
