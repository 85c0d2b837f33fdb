package checkpoint

import (
	"context"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// clockSlack covers a Redis whose clock is behind this machine's.
const clockSlack = time.Hour

// Store is where the counters are, as far as it can tell a loss. See redisstore.
type Store interface {
	MayHaveLost(ctx context.Context) bool
	Recover(ctx context.Context, restore func(context.Context) error) error
}

// Recover restores every running quota if the store may have lost any. Of several
// instances that notice, one does the work.
func (k *Manager) Recover(ctx context.Context) error {
	if !k.Store.MayHaveLost(ctx) {
		return nil
	}
	if err := k.Save(ctx); err != nil {
		return err
	}
	return k.DB.Restoring(ctx, func(q postgres.Queries) error {
		return k.Store.Recover(ctx, func(ctx context.Context) error {
			var quotas int
			err := q.EachCheckpoint(ctx, k.Now().Add(-clockSlack), func(rows []postgres.Checkpoint) {
				quotas += len(rows)
				_ = k.restore(ctx, rows) // the store knows which of its servers failed
			})
			if err == nil && quotas > 0 {
				k.Log.Info("restored quotas from their checkpoints", "quotas", quotas)
			}
			return err
		})
	})
}

// RestoreAccounts brings back some accounts' quotas, so that setting one cannot be
// undone by a restore that was still to come.
func (k *Manager) RestoreAccounts(ctx context.Context, q postgres.Queries, accountIDs []int64) error {
	rows, err := q.CheckpointsOf(ctx, accountIDs, k.Now().Add(-clockSlack))
	if err != nil {
		return err
	}
	return k.restore(ctx, rows)
}

func (k *Manager) restore(ctx context.Context, rows []postgres.Checkpoint) error {
	checkpoints := make([]limiter.Checkpoint, len(rows))
	for i, row := range rows {
		quota := limiter.Quota{
			Account: strconv.FormatInt(row.AccountID, 10),
			Rule:    row.Rule, Period: limiter.Period(row.Period), Per: limiter.Per(row.Per), End: row.EndsAt,
		}
		if row.KeyID != 0 {
			quota.Key = strconv.FormatInt(row.KeyID, 10)
		}
		checkpoints[i] = limiter.Checkpoint{Quota: quota, Charged: row.Charged, Refunded: row.Refunded}
	}
	return k.Limiter.Restore(ctx, checkpoints)
}

// Memory is the [Store] of a process that counts in its own memory, which is
// empty at the start and loses nothing afterwards.
type Memory struct {
	restored bool
}

// MayHaveLost implements [Store].
func (m *Memory) MayHaveLost(context.Context) bool {
	return !m.restored
}

// Recover implements [Store].
func (m *Memory) Recover(ctx context.Context, restore func(context.Context) error) error {
	err := restore(ctx)
	m.restored = err == nil
	return err
}
