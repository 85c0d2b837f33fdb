package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// PendingCharge is a quota's usage from a Redis outage that has not yet been applied to Redis.
type PendingCharge struct {
	ID int64
	// AccountID is 0 for a subject without an account.
	AccountID int64
	Data      []byte
}

// AddPendingCharges stores charges, except those of accounts that have been deleted.
func (q Queries) AddPendingCharges(ctx context.Context, charges []PendingCharge) error {
	return q.exec(ctx, `
		WITH live AS (SELECT id FROM accounts WHERE id = ANY($1) FOR KEY SHARE)
		INSERT INTO pending_charges (account_id, data)
		SELECT live.id, c.data FROM unnest($1::bigint[], $2::bytea[]) c (account_id, data)
		LEFT JOIN live ON live.id = c.account_id WHERE c.account_id = 0 OR live.id IS NOT NULL`,
		column(charges, func(c *PendingCharge) int64 { return c.AccountID }),
		column(charges, func(c *PendingCharge) []byte { return c.Data }))
}

// ClaimPendingCharges leases up to limit charges, the most overdue first. Charges that are not
// deleted become due again when the lease ends.
func (q Queries) ClaimPendingCharges(ctx context.Context, limit int, lease time.Duration) ([]PendingCharge, error) {
	return collect(ctx, q, pgx.RowToStructByPos[PendingCharge], `
		UPDATE pending_charges SET due_at = now() + $2::interval
		WHERE id = ANY(ARRAY(SELECT id FROM pending_charges WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
		RETURNING id, coalesce(account_id, 0), data`, limit, lease)
}

// DeletePendingCharges deletes charges that have been applied.
func (q Queries) DeletePendingCharges(ctx context.Context, ids []int64) error {
	return q.exec(ctx, "DELETE FROM pending_charges WHERE id = ANY($1)", ids)
}
