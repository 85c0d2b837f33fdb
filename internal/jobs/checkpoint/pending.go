package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// A claim only saves other instances from repeating the work. The limiter counts a charge once
	// however often it is applied, so the lease can be short.
	claimLease = 2 * time.Second
	claimSize  = 5000
)

// SavePending applies the quota charges of checks that were allowed without Redis, and stores in
// Postgres any that Redis does not accept. Call it after the last check, and then call [Manager.Save].
func (m *Manager) SavePending(ctx context.Context) error {
	charges := m.Limiter.TakePending()
	var rows []postgres.PendingCharge
	for i, err := range m.Limiter.ApplyPending(ctx, charges) {
		if err != nil {
			rows = append(rows, postgres.PendingCharge{AccountID: model.IDOfLimiterName(charges[i].Account), Data: charges[i].Data})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	if err := m.DB.AddPendingCharges(ctx, rows); err != nil {
		return fmt.Errorf("neither Redis nor Postgres took the pending charges of %d quotas: %w", len(rows), err)
	}
	m.Log.Warn("Redis is unavailable, so pending quota charges were stored in Postgres", "quotas", len(rows))
	return nil
}

// ApplyPending applies the charges that stopped instances have left in Postgres.
func (m *Manager) ApplyPending(ctx context.Context) error {
	for {
		claimed, err := m.applyNextPending(ctx)
		if err != nil || claimed < claimSize {
			return err
		}
	}
}

func (m *Manager) applyNextPending(ctx context.Context) (claimed int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	rows, err := m.DB.ClaimPendingCharges(ctx, claimSize, claimLease)
	if err != nil {
		return 0, err
	}
	charges := make([]limiter.PendingCharge, len(rows))
	for i, row := range rows {
		charges[i].Data = row.Data
		if row.AccountID != 0 {
			charges[i].Account = model.LimiterName(row.AccountID)
		}
	}
	var applied []int64
	errs := m.Limiter.ApplyPending(ctx, charges)
	for i, err := range errs {
		if err == nil {
			applied = append(applied, rows[i].ID)
		}
	}
	return len(rows), cmp.Or(m.deleteApplied(ctx, applied), cmp.Or(errs...))
}

// deleteApplied saves the checkpoints first, so that Postgres always holds a charge
// in one form or the other.
func (m *Manager) deleteApplied(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	if err := m.DB.DeletePendingCharges(ctx, ids); err != nil {
		return err
	}
	m.Log.Info("applied pending quota charges", "quotas", len(ids))
	return nil
}
