package checkpoint

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// maxClockSkew allows for a Redis whose clock is behind this machine's.
const maxClockSkew = time.Hour

// Store is a counter store that can detect the loss of its data. Package redisstore implements it.
type Store interface {
	MayHaveLost(ctx context.Context) bool
	Recover(ctx context.Context, restore func(context.Context) error) error
}

// Recover restores every quota whose period has not ended, if the store may have lost data. If
// several instances notice the loss, only one does the work.
func (m *Manager) Recover(ctx context.Context) error {
	if !m.Store.MayHaveLost(ctx) {
		return nil
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	return m.DB.WithRestoreLock(ctx, func(q postgres.Queries) error {
		return m.Store.Recover(ctx, func(ctx context.Context) error {
			// This is not part of the transaction, since Redis is marked as restored before that commits.
			if err := m.DB.RecordIncident(ctx, model.RedisReplaced, m.Now()); err != nil {
				return err
			}
			var quotas int
			err := q.EachCheckpoint(ctx, m.Now().Add(-maxClockSkew), func(rows []postgres.Checkpoint) {
				quotas += len(rows)
				_ = m.restore(ctx, rows) // the store tracks which of its servers failed
			})
			if err != nil {
				return err
			}
			if quotas > 0 {
				m.Log.Info("restored quotas from their checkpoints", "quotas", quotas)
			}
			accountIDs, err := m.DB.AccountsWithCredits(ctx)
			m.RestoreBalances(accountIDs...)
			return err
		})
	})
}

// RestoreAccounts restores some accounts' quotas now, so that a later restore cannot undo setting a counter.
func (m *Manager) RestoreAccounts(ctx context.Context, q postgres.Queries, accountIDs []int64) error {
	rows, err := q.CheckpointsOf(ctx, accountIDs, m.Now().Add(-maxClockSkew))
	if err != nil {
		return err
	}
	return m.restore(ctx, rows)
}

func (m *Manager) restore(ctx context.Context, rows []postgres.Checkpoint) error {
	checkpoints := make([]limiter.Checkpoint, len(rows))
	for i, row := range rows {
		checkpoints[i] = limiter.Checkpoint{Quota: row.Quota(), Charged: row.Charged, Refunded: row.Refunded}
	}
	return m.Limiter.Restore(ctx, checkpoints)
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
