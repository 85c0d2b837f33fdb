// Package checkpoint keeps copies of quotas in Postgres, and brings them back
// when Redis has lost them. It also keeps the charges that an instance could not
// give to Redis before it stopped.
package checkpoint

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// maxWaiting bounds what waits while Postgres is away, at about 150 MB.
	maxWaiting = 500_000

	// As with usage, the more there is to save, the longer the pause before it.
	pausePerCopy = 250 * time.Microsecond
	longestPause = 2500 * time.Millisecond

	// partSize lets a large backlog land bit by bit, each within saveTimeout.
	partSize    = 10_000
	saveTimeout = time.Minute
)

// Manager is safe for concurrent use. Its fields must be set before it is used,
// except that [Manager.Add] needs none.
type Manager struct {
	DB      *postgres.DB
	Limiter *limiter.Limiter
	Store   Store
	Now     func() time.Time
	Log     *slog.Logger

	mu      sync.Mutex
	waiting map[limiter.Quota]*copied
	dropped int64               // copies that found no room
	saving  *semaphore.Weighted // a lock that a caller can give up on
}

// copied is the largest totals seen of a quota.
type copied struct {
	limiter.Checkpoint
	// fell says that a later copy had less, so Redis has lost something.
	fell bool
}

// Add is for [limiter.WithCheckpoints].
func (k *Manager) Add(c limiter.Checkpoint) {
	c.Rule = strings.ToLower(c.Rule)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.merge(copied{Checkpoint: c})
}

func (k *Manager) merge(c copied) {
	kept := k.waiting[c.Quota]
	if kept == nil {
		if k.waiting == nil {
			k.waiting = map[limiter.Quota]*copied{}
		}
		if len(k.waiting) < maxWaiting {
			k.waiting[c.Quota] = new(c)
		} else {
			k.dropped++
		}
		return
	}
	if c.At.Before(kept.At) {
		c, *kept = *kept, c
	}
	kept.fell = kept.fell || c.fell || (c.At.After(kept.At) && (c.Charged < kept.Charged || c.Refunded < kept.Refunded))
	kept.Charged, kept.Refunded = max(kept.Charged, c.Charged), max(kept.Refunded, c.Refunded)
	kept.At, kept.Limit, kept.Shadow = c.At, c.Limit, c.Shadow
}

// Backlog returns the number of quotas whose latest copy is not yet saved.
func (k *Manager) Backlog() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.waiting)
}

// Dropped returns how many copies were not kept, because too many quotas waited.
func (k *Manager) Dropped() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.dropped
}

// Run saves, restores and applies pending charges until ctx ends.
// After the last check, call [Manager.SavePending] and [Manager.Save].
func (k *Manager) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() { periodic.Job{Do: k.Recover, ErrorMessage: "cannot restore quotas"}.Run(ctx, k.Log) })
	jobs.Go(func() {
		periodic.Job{Do: k.ApplyPending, ErrorMessage: "cannot apply pending quota charges"}.Run(ctx, k.Log)
	})
	periodic.Job{Do: k.Save, Pause: k.pause, ErrorMessage: "cannot save quotas; they wait in memory"}.Run(ctx, k.Log)
}

func (k *Manager) pause() time.Duration {
	return min(time.Duration(k.Backlog())*pausePerCopy, longestPause)
}

// Save stores the copies that wait. It restores at once any quota that they show
// to have fallen, so one in use waits for no [Manager.Recover], and survives eviction.
// So it does those with a refund, which a restore may have missed while they waited.
func (k *Manager) Save(ctx context.Context) error {
	k.mu.Lock()
	if k.saving == nil {
		k.saving = semaphore.NewWeighted(1)
	}
	k.mu.Unlock()
	if err := k.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer k.saving.Release(1)
	k.mu.Lock()
	waiting := k.waiting
	k.waiting = make(map[limiter.Quota]*copied, len(waiting))
	k.mu.Unlock()

	taken := slices.Collect(maps.Values(waiting))
	for first := 0; first < len(taken); first += partSize {
		if err := k.savePart(ctx, taken[first:min(first+partSize, len(taken))]); err != nil {
			k.mu.Lock()
			defer k.mu.Unlock()
			for _, c := range taken[first:] {
				k.merge(*c)
			}
			return err
		}
	}
	return nil
}

func (k *Manager) savePart(ctx context.Context, part []*copied) error {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	var rows, doubtful []postgres.Checkpoint
	for _, c := range part {
		row := rowOf(&c.Checkpoint)
		if rows = append(rows, row); c.fell || c.Refunded > 0 {
			doubtful = append(doubtful, row)
		}
	}
	ahead, err := k.DB.SaveCheckpoints(ctx, rows)
	if err != nil {
		return err
	}
	_ = k.restore(ctx, append(doubtful, ahead...)) // the quota's next copy shows it again
	return nil
}

// rowOf relies on the catalog naming subjects by their ids.
func rowOf(c *limiter.Checkpoint) postgres.Checkpoint {
	account, _ := strconv.ParseInt(c.Account, 10, 64)
	key, _ := strconv.ParseInt(c.Key, 10, 64)
	return postgres.Checkpoint{
		AccountID: account, KeyID: key, EndsAt: c.End, Charged: c.Charged, Refunded: c.Refunded,
		Limit: c.Limit, SeenAt: c.At, Rule: c.Rule, Period: string(c.Period), Per: string(c.Per), Shadow: c.Shadow,
	}
}
