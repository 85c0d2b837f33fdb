package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// A claim only spares other instances the same work. The limiter counts a charge
	// once however often it is applied, so the lease can be short.
	claimLease = 2 * time.Second
	claimSize  = 5000
)

// SavePending applies what quotas have admitted without Redis, and leaves in Postgres
// what Redis does not take. Call it after the last check, and then [Manager.Save].
func (k *Manager) SavePending(ctx context.Context) error {
	charges := k.Limiter.TakePending()
	var rows []postgres.PendingCharge
	for i, err := range k.Limiter.ApplyPending(ctx, charges) {
		if err != nil {
			account, _ := strconv.ParseInt(charges[i].Account, 10, 64) // 0 without one
			rows = append(rows, postgres.PendingCharge{AccountID: account, Data: charges[i].Data})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	if err := k.DB.AddPendingCharges(ctx, rows); err != nil {
		return fmt.Errorf("neither Redis nor Postgres took the pending charges of %d quotas: %w", len(rows), err)
	}
	k.Log.Warn("Redis is unavailable, so pending quota charges were stored in Postgres", "quotas", len(rows))
	return nil
}

// ApplyPending applies the charges that stopped instances have left in Postgres.
func (k *Manager) ApplyPending(ctx context.Context) error {
	for {
		claimed, err := k.applyNextPending(ctx)
		if err != nil || claimed < claimSize {
			return err
		}
	}
}

func (k *Manager) applyNextPending(ctx context.Context) (claimed int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	rows, err := k.DB.ClaimPendingCharges(ctx, claimSize, claimLease)
	if err != nil {
		return 0, err
	}
	charges := make([]limiter.PendingCharge, len(rows))
	for i, row := range rows {
		charges[i].Data = row.Data
		if row.AccountID != 0 {
			charges[i].Account = strconv.FormatInt(row.AccountID, 10)
		}
	}
	var applied []int64
	errs := k.Limiter.ApplyPending(ctx, charges)
	for i, err := range errs {
		if err == nil {
			applied = append(applied, rows[i].ID)
		}
	}
	return len(rows), cmp.Or(k.deleteApplied(ctx, applied), cmp.Or(errs...))
}

// deleteApplied saves the checkpoints first, so that Postgres always holds a charge
// in one form or the other.
func (k *Manager) deleteApplied(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	if err := k.Save(ctx); err != nil {
		return err
	}
	if err := k.DB.DeletePendingCharges(ctx, ids); err != nil {
		return err
	}
	k.Log.Info("applied pending quota charges", "quotas", len(ids))
	return nil
}
