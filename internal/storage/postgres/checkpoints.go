package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Checkpoint is a copy of a quota's counter in one period, or of what a balance has spent.
type Checkpoint struct {
	AccountID, KeyID  int64
	EndsAt            time.Time
	Charged, Refunded int64
	Limit             int64
	SeenAt            time.Time
	Rule, Period, Per string
	Shadow            bool
}

// moneySuffix follows Per if the quota counts money.
const moneySuffix = " money"

// These SQL expressions decode a row of quota_checkpoints, aliased c, as [Checkpoint.Quota] does.
const (
	checkpointRule  = "split_part(c.rule, ' ', 1)"
	checkpointLabel = "substring(c.rule FROM ' ([^=]*)=')"
	checkpointValue = "substring(c.rule FROM '=(.*)')"
	checkpointPer   = "split_part(c.per, ' ', 1)"
)

// NewCheckpoint returns the row of a checkpoint. Version 0.1.0 reads the table's columns by position, so none can be
// added. The counter of a label's value is therefore stored with a Rule of the form "rule name=value".
func NewCheckpoint(c *limiter.Checkpoint) Checkpoint {
	row := Checkpoint{
		AccountID: model.IDOfLimiterName(c.Account), KeyID: model.IDOfLimiterName(c.Key),
		EndsAt: c.End, Charged: c.Charged, Refunded: c.Refunded,
		Limit: c.Limit, SeenAt: c.At, Rule: c.Rule, Period: string(c.Period), Per: string(c.Per), Shadow: c.Shadow,
	}
	if c.Label != "" {
		row.Rule += " " + c.By + "=" + c.Label
	}
	if c.IsMoney {
		row.Per += moneySuffix
	}
	return row
}

// Quota returns the counter that the row is a copy of.
func (c *Checkpoint) Quota() limiter.Quota {
	rule, label, _ := strings.Cut(c.Rule, " ")
	per, isMoney := strings.CutSuffix(c.Per, moneySuffix)
	quota := limiter.Quota{
		Account: model.LimiterName(c.AccountID), Rule: rule, Period: limiter.Period(c.Period), Per: limiter.Per(per), IsMoney: isMoney, End: c.EndsAt,
	}
	quota.By, quota.Label, _ = strings.Cut(label, "=")
	if c.KeyID != 0 {
		quota.Key = model.LimiterName(c.KeyID)
	}
	return quota
}

// SaveCheckpoints raises the stored totals to the given ones. It returns the stored checkpoints
// whose totals exceed those of the newest checkpoint, which means that Redis has lost data.
func (q Queries) SaveCheckpoints(ctx context.Context, checkpoints []Checkpoint) (ahead []Checkpoint, _ error) {
	return collect(ctx, q, pgx.RowToStructByPos[Checkpoint], `
		WITH batch AS (
			SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::bigint[], $5::bigint[],
				$6::bigint[], $7::timestamptz[], $8::text[], $9::text[], $10::text[], $11::boolean[])
				AS b (account_id, key_id, ends_at, charged, refunded, rule_limit, seen_at, rule, period, per, shadow)
		), saved AS (
			INSERT INTO quota_checkpoints AS c
			SELECT * FROM batch WHERE account_id IN (SELECT id FROM accounts)
			ORDER BY account_id, key_id, ends_at, rule, period, per -- a fixed order prevents deadlocks between instances
			ON CONFLICT (account_id, key_id, ends_at, rule, period, per) DO UPDATE
			SET charged = greatest(c.charged, excluded.charged), refunded = greatest(c.refunded, excluded.refunded),
				seen_at = greatest(c.seen_at, excluded.seen_at),
				rule_limit = CASE WHEN excluded.seen_at < c.seen_at THEN c.rule_limit ELSE excluded.rule_limit END,
				shadow = CASE WHEN excluded.seen_at < c.seen_at THEN c.shadow ELSE excluded.shadow END
			RETURNING *
		)
		SELECT saved.* FROM saved JOIN batch USING (account_id, key_id, ends_at, seen_at, rule, period, per)
		WHERE saved.charged > batch.charged OR saved.refunded > batch.refunded`,
		column(checkpoints, func(c *Checkpoint) int64 { return c.AccountID }),
		column(checkpoints, func(c *Checkpoint) int64 { return c.KeyID }),
		column(checkpoints, func(c *Checkpoint) time.Time { return c.EndsAt }),
		column(checkpoints, func(c *Checkpoint) int64 { return c.Charged }),
		column(checkpoints, func(c *Checkpoint) int64 { return c.Refunded }),
		column(checkpoints, func(c *Checkpoint) int64 { return c.Limit }),
		column(checkpoints, func(c *Checkpoint) time.Time { return c.SeenAt }),
		column(checkpoints, func(c *Checkpoint) string { return c.Rule }),
		column(checkpoints, func(c *Checkpoint) string { return c.Period }),
		column(checkpoints, func(c *Checkpoint) string { return c.Per }),
		column(checkpoints, func(c *Checkpoint) bool { return c.Shadow }))
}

// CheckpointsOf returns the checkpoints of the accounts and their keys whose period ends after a time.
func (q Queries) CheckpointsOf(ctx context.Context, accountIDs []int64, after time.Time) ([]Checkpoint, error) {
	return collect(ctx, q, pgx.RowToStructByPos[Checkpoint],
		"SELECT * FROM quota_checkpoints WHERE account_id = ANY($1) AND ends_at > $2", accountIDs, after)
}

// EachCheckpoint calls use with batches of the checkpoints whose period ends after the given time.
func (q Queries) EachCheckpoint(ctx context.Context, after time.Time, use func([]Checkpoint)) error {
	const batchSize = 5000
	rows, _ := q.conn.Query(ctx, "SELECT * FROM quota_checkpoints WHERE ends_at > $1", after) // Err reports the error
	defer rows.Close()
	var batch []Checkpoint
	for rows.Next() {
		checkpoint, err := pgx.RowToStructByPos[Checkpoint](rows)
		if err != nil {
			return err
		}
		batch = append(batch, checkpoint)
		if len(batch) == batchSize {
			use(batch)
			batch = batch[:0]
		}
	}
	use(batch)
	return rows.Err()
}

// WithRestoreLock runs restore under a lock, so that only one instance restores at a time.
func (db *DB) WithRestoreLock(ctx context.Context, restore func(Queries) error) error {
	return db.ownTransaction(ctx, func(q Queries) error {
		if err := q.exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('quotaline restore'))"); err != nil {
			return err
		}
		return restore(q)
	})
}
