package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Checkpoint is a copy of a quota's counter in one period.
type Checkpoint struct {
	AccountID, KeyID  int64
	EndsAt            time.Time
	Charged, Refunded int64
	Limit             int64
	SeenAt            time.Time
	Rule, Period, Per string
	Shadow            bool
}

// SaveCheckpoints raises the stored totals to these. It returns the stored
// checkpoints that are ahead of the latest copy, which shows a loss in Redis.
func (q Queries) SaveCheckpoints(ctx context.Context, copies []Checkpoint) (ahead []Checkpoint, _ error) {
	return collect(ctx, q, pgx.RowToStructByPos[Checkpoint], `
		WITH batch AS (
			SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::bigint[], $5::bigint[],
				$6::bigint[], $7::timestamptz[], $8::text[], $9::text[], $10::text[], $11::boolean[])
				AS b (account_id, key_id, ends_at, charged, refunded, rule_limit, seen_at, rule, period, per, shadow)
		), saved AS (
			INSERT INTO quota_checkpoints AS c
			SELECT * FROM batch WHERE account_id IN (SELECT id FROM accounts)
			ORDER BY account_id, key_id, ends_at, rule, period, per -- or two instances could deadlock
			ON CONFLICT (account_id, key_id, ends_at, rule, period, per) DO UPDATE
			SET charged = greatest(c.charged, excluded.charged), refunded = greatest(c.refunded, excluded.refunded),
				seen_at = greatest(c.seen_at, excluded.seen_at),
				rule_limit = CASE WHEN excluded.seen_at < c.seen_at THEN c.rule_limit ELSE excluded.rule_limit END,
				shadow = CASE WHEN excluded.seen_at < c.seen_at THEN c.shadow ELSE excluded.shadow END
			RETURNING *
		)
		SELECT saved.* FROM saved JOIN batch USING (account_id, key_id, ends_at, seen_at, rule, period, per)
		WHERE saved.charged > batch.charged OR saved.refunded > batch.refunded`,
		column(copies, func(c *Checkpoint) int64 { return c.AccountID }),
		column(copies, func(c *Checkpoint) int64 { return c.KeyID }),
		column(copies, func(c *Checkpoint) time.Time { return c.EndsAt }),
		column(copies, func(c *Checkpoint) int64 { return c.Charged }),
		column(copies, func(c *Checkpoint) int64 { return c.Refunded }),
		column(copies, func(c *Checkpoint) int64 { return c.Limit }),
		column(copies, func(c *Checkpoint) time.Time { return c.SeenAt }),
		column(copies, func(c *Checkpoint) string { return c.Rule }),
		column(copies, func(c *Checkpoint) string { return c.Period }),
		column(copies, func(c *Checkpoint) string { return c.Per }),
		column(copies, func(c *Checkpoint) bool { return c.Shadow }))
}

// CheckpointsOf returns those of some accounts and their keys whose period ends after a time.
func (q Queries) CheckpointsOf(ctx context.Context, accountIDs []int64, after time.Time) ([]Checkpoint, error) {
	return collect(ctx, q, pgx.RowToStructByPos[Checkpoint],
		"SELECT * FROM quota_checkpoints WHERE account_id = ANY($1) AND ends_at > $2", accountIDs, after)
}

// EachCheckpoint streams all whose period ends after a time, a part at a time.
func (q Queries) EachCheckpoint(ctx context.Context, after time.Time, use func([]Checkpoint)) error {
	const partSize = 5000
	rows, _ := q.conn.Query(ctx, "SELECT * FROM quota_checkpoints WHERE ends_at > $1", after) // Err reports the error
	defer rows.Close()
	var part []Checkpoint
	for rows.Next() {
		checkpoint, err := pgx.RowToStructByPos[Checkpoint](rows)
		if err != nil {
			return err
		}
		if part = append(part, checkpoint); len(part) == partSize {
			use(part)
			part = part[:0]
		}
	}
	use(part)
	return rows.Err()
}

// Restoring runs restore while no other instance does.
func (db *DB) Restoring(ctx context.Context, restore func(Queries) error) error {
	return pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('quotaline restore'))"); err != nil {
			return err
		}
		return restore(Queries{tx})
	})
}
