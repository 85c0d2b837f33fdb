package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// sweepDelays say when to delete a deleted account's usage again. An instance keeps counting until it
// loads the deletion, which usually takes a moment, but longer if the instance cannot reach Postgres.
var sweepDelays = []time.Duration{time.Minute, 24 * time.Hour}

// DeleteAccounts deletes accounts and all of their data.
func (tx *Tx) DeleteAccounts(ctx context.Context, ids []int64, now time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	if err := tx.deleteUsage(ctx, ids); err != nil {
		return err
	}
	return tx.exec(ctx, `
		WITH deleted AS (DELETE FROM accounts WHERE id = ANY($1) RETURNING emails),
			addresses AS (SELECT jsonb_array_elements_text(emails) FROM deleted UNION SELECT email FROM signups WHERE account_id = ANY($1)),
			logged AS (DELETE FROM mail WHERE kind IN ('sign_up', 'sign_in') AND due_at IS NULL AND recipient IN (TABLE addresses)),
			due AS (INSERT INTO sweeps SELECT id, $3::timestamptz + delay FROM unnest($1::bigint[]) id, unnest($4::interval[]) delay)
		INSERT INTO deletions (revision, account_id, key_id)
		SELECT $2::bigint, id, 0 FROM unnest($1::bigint[]) id
		UNION ALL SELECT $2, 0, id FROM keys WHERE account_id = ANY($1)`, ids, tx.Revision, now, sweepDelays)
}

// EraseFromAudit anonymizes the entries about the accounts. It keeps only who acted, when, and on
// what kind of object.
func (tx *Tx) EraseFromAudit(ctx context.Context, accountIDs []int64) error {
	if len(accountIDs) == 0 {
		return nil
	}
	return tx.exec(ctx, `
		UPDATE audit SET name = '#' || account_id, fields = NULL,
			actor = CASE WHEN by_customer THEN 'its customer' ELSE actor END
		WHERE account_id = ANY($1)`, accountIDs)
}

// deleteUsage deletes from the tables that are written too often to afford a foreign key.
func (q Queries) deleteUsage(ctx context.Context, accountIDs []int64) error {
	if err := q.lockUsage(ctx); err != nil {
		return err
	}
	return q.exec(ctx, `
		WITH minutes AS (DELETE FROM usage_minutes WHERE account_id = ANY($1)),
			hours AS (DELETE FROM usage_hours WHERE account_id = ANY($1)),
			days AS (DELETE FROM usage_days WHERE account_id = ANY($1)),
			shadowed AS (DELETE FROM shadow_refusals WHERE account_id = ANY($1)),
			tallies AS (DELETE FROM shadow_tallies WHERE account_id = ANY($1)),
			quotas AS (DELETE FROM quota_checkpoints WHERE account_id = ANY($1)),
			denied AS (DELETE FROM denials WHERE account_id = ANY($1)),
			refused AS (DELETE FROM refusals WHERE account_id = ANY($1))
		DELETE FROM billing_totals WHERE account_id = ANY($1)`, accountIDs)
}

// SweepDeletedAccounts deletes the usage that was stored after accounts were deleted, and calls forget to delete
// their counters. If either step fails, the sweep stays due.
func (db *DB) SweepDeletedAccounts(ctx context.Context, now time.Time, forget func(accountIDs []int64) error) error {
	return db.ownTransaction(ctx, func(q Queries) error {
		ids, err := collect(ctx, q, pgx.RowTo[int64], `
			DELETE FROM sweeps WHERE (account_id, due_at) IN (SELECT * FROM sweeps WHERE due_at <= $1 FOR UPDATE SKIP LOCKED)
			RETURNING account_id`, now)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := forget(ids); err != nil {
			return err
		}
		return q.deleteUsage(ctx, ids)
	})
}
