package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Scan is one instance's turn at looking for events. Changes to its fields are
// saved with it.
type Scan struct {
	Queries
	// ScannedAt is when the quotas were last looked at.
	ScannedAt time.Time
	// Pause is how long it will be until anyone's next turn.
	Pause time.Duration
}

// ScanIfDue runs scan in a transaction, unless it is too early or another
// instance is at it.
func (db *DB) ScanIfDue(ctx context.Context, scan func(*Scan) error) error {
	return pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
		turn := &Scan{Queries: Queries{tx}}
		err := tx.QueryRow(ctx, "SELECT scanned_at FROM event_scans WHERE due_at <= now() FOR UPDATE SKIP LOCKED").Scan(&turn.ScannedAt)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := scan(turn); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE event_scans SET scanned_at = $1, due_at = clock_timestamp() + $2::interval", turn.ScannedAt, turn.Pause)
		return err
	})
}

// ActiveSince lists the keys, and the accounts without a key, that have usage in
// the minute of a time or later. Those of one account are neighbours.
func (q Queries) ActiveSince(ctx context.Context, since time.Time) ([]model.Scope, error) {
	// Materialized, or the planner could walk everyone's minutes for their order.
	return collect(ctx, q, pgx.RowToStructByPos[model.Scope], `
		WITH recent AS MATERIALIZED (SELECT account_id, key_id FROM usage_minutes WHERE start >= $1)
		SELECT DISTINCT account_id, key_id, '' FROM recent WHERE account_id <> 0 ORDER BY 1, 2`, since.Truncate(time.Minute))
}

// RefusedKey is a key with its tally.
type RefusedKey struct {
	AccountID, KeyID int64
	model.Tally
}

// KeysRefusedThroughout lists the keys that had a 429 rate of that many percent
// or more in every minute of a period.
func (q Queries) KeysRefusedThroughout(ctx context.Context, period model.Period, percent int64) ([]RefusedKey, error) {
	return collect(ctx, q, pgx.RowToStructByPos[RefusedKey], `
		SELECT account_id, key_id, sum(allowed)::bigint, sum(refused)::bigint, least(sum(cost), $5::bigint)::bigint
		FROM (SELECT DISTINCT account_id, key_id FROM usage_minutes WHERE start = $1 AND key_id <> 0 AND rule <> '') k,
		LATERAL (SELECT `+tallyColumns+` FROM usage_minutes u
			WHERE u.account_id = k.account_id AND u.key_id = k.key_id AND plan_id = '' AND start >= $1 AND start < $2 GROUP BY start) minute
		WHERE refused > 0 AND refused * 100 >= (allowed + refused) * $3
		GROUP BY 1, 2 HAVING count(*) = $4 ORDER BY 1, 2`,
		period.Start, period.End, percent, int64(period.End.Sub(period.Start)/time.Minute), int64(model.MaxCost))
}
