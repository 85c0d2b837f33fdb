package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// UsageRow sums the decisions of one scope, minute, plan version and outcome.
type UsageRow struct {
	model.Scope
	Minute time.Time
	// Rule names the rule that refused the checks, or is empty if they were allowed.
	Rule     string
	Billing  model.Period // zero without an account
	Requests int64
	Cost     int64               // negative if refunds exceed charges
	Latest   model.RefusalSample // set only if the checks were refused
	// Version is the plan version that decided the checks. WouldRefuse holds that version's shadow
	// rules that would have refused allowed checks.
	Version     *model.PlanVersion
	WouldRefuse model.RuleSet
}

// UsageBatch is one flush. A writer numbers its batches in increasing order, and resends each until
// it is stored.
type UsageBatch struct {
	Writer   string
	Sequence int64
	Rows     []UsageRow
}

// lockUsage serializes the writers of usage. They would contend for the same rows anyway, and a
// single lock prevents deadlocks.
func (q Queries) lockUsage(ctx context.Context) error {
	return q.exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('quotaline usage'))")
}

// AddUsage atomically adds a batch to the minutes, hours, days and billing totals, unless it was
// added before.
func (db *DB) AddUsage(ctx context.Context, batch *UsageBatch) error {
	rows := batch.Rows
	return db.ownTransaction(ctx, func(q Queries) error {
		if err := q.lockUsage(ctx); err != nil {
			return err
		}
		if err := q.exec(ctx, "SET LOCAL work_mem = '64MB'"); err != nil { // keeps a large batch off the disk
			return err
		}
		tag, err := q.conn.Exec(ctx, `
			INSERT INTO usage_flushes AS f VALUES ($1, $2)
			ON CONFLICT (writer) DO UPDATE SET sequence = $2, flushed_at = now() WHERE f.sequence < $2`,
			batch.Writer, batch.Sequence)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		err = q.exec(ctx, addUsage,
			column(rows, func(r *UsageRow) int64 { return r.AccountID }),
			column(rows, func(r *UsageRow) int64 { return r.KeyID }),
			column(rows, func(r *UsageRow) string { return r.Plan }),
			column(rows, func(r *UsageRow) time.Time { return r.Minute }),
			column(rows, func(r *UsageRow) string { return r.Rule }),
			column(rows, func(r *UsageRow) time.Time { return r.Billing.Start }),
			column(rows, func(r *UsageRow) time.Time { return r.Billing.End }),
			column(rows, func(r *UsageRow) int64 { return r.Requests }),
			column(rows, func(r *UsageRow) int64 { return r.Cost }),
			int64(model.MaxCost))
		if err != nil {
			return err
		}
		if err := q.addShadowTallies(ctx, rows); err != nil {
			return err
		}
		return q.addRefusals(ctx, rows)
	})
}

var addUsage = `
	WITH batch AS (
		SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::text[],
			$6::timestamptz[], $7::timestamptz[], $8::bigint[], $9::bigint[])
			WITH ORDINALITY b (account_id, key_id, plan_id, start, rule, period_start, period_end, requests, cost, position)
	), scoped AS (
		SELECT account_id, key_id, plan_id, start, rule, requests, cost FROM batch
		UNION ALL SELECT 0, 0, '', start, rule, sum(requests)::bigint, least(sum(cost), $10::bigint)::bigint
		FROM batch GROUP BY start, rule
	), minutes AS (
		INSERT INTO usage_minutes AS u
		SELECT account_id, key_id, start, sum(requests), least(sum(cost), $10), plan_id, rule
		FROM scoped GROUP BY account_id, key_id, plan_id, start, rule
		ON CONFLICT (account_id, key_id, plan_id, start, rule) DO UPDATE
		SET requests = u.requests + excluded.requests, cost = least(u.cost + excluded.cost, $10)
		RETURNING account_id, key_id, plan_id, start, rule, requests, cost
	), changes AS (
		SELECT *, 0 AS minute_requests, 0 AS minute_cost FROM scoped
		UNION ALL SELECT account_id, key_id, plan_id, start, rule, 0, 0, requests, cost FROM minutes
	), hours AS (` + rollUp("usage_hours", "1 hour") + `
	), days AS (` + rollUp("usage_days", "1 day") + `
	), placed AS (
		-- A period that has begun keeps its end when the account's anchor or zone changes.
		SELECT b.*, latest.ends_at > b.at IS TRUE AS on_record,
			CASE WHEN latest.ends_at > b.at THEN latest.starts_at ELSE greatest(b.period_start, latest.ends_at) END AS starts_at,
			CASE WHEN latest.ends_at > b.at THEN latest.ends_at ELSE b.period_end END AS ends_at
		FROM (
			SELECT account_id, rule, period_start, period_end, greatest(start, period_start) AS at,
				sum(requests) AS requests, sum(cost) AS cost, min(position) AS position
			FROM batch WHERE account_id <> 0 GROUP BY 1, 2, 3, 4, 5
		) b
		LEFT JOIN LATERAL (
			SELECT starts_at, ends_at FROM billing_totals t
			WHERE t.account_id = b.account_id AND t.starts_at <= b.at ORDER BY starts_at DESC LIMIT 1
		) latest ON true
	), billed AS (
		-- The same holds for a period that begins within this batch.
		SELECT account_id, rule, requests, cost,
			CASE WHEN on_record OR at < first_start THEN starts_at WHEN at < first_end THEN first_start ELSE greatest(starts_at, first_end) END AS starts_at,
			CASE WHEN on_record OR at < first_start OR at >= first_end THEN ends_at ELSE first_end END AS ends_at
		FROM (
			SELECT *, first_value(starts_at) OVER account AS first_start, first_value(ends_at) OVER account AS first_end
			FROM placed WINDOW account AS (PARTITION BY account_id ORDER BY on_record, position)
		) p
	)
	INSERT INTO billing_totals AS t
	SELECT account_id, starts_at, max(ends_at),
		coalesce(sum(requests) FILTER (WHERE rule = ''), 0), coalesce(sum(requests) FILTER (WHERE rule <> ''), 0),
		least(coalesce(sum(cost) FILTER (WHERE rule = ''), 0), $10)
	FROM billed GROUP BY account_id, starts_at
	ON CONFLICT (account_id, starts_at) DO UPDATE
	SET allowed = t.allowed + excluded.allowed, refused = t.refused + excluded.refused, cost = least(t.cost + excluded.cost, $10)`

func rollUp(table, grain string) string {
	return fmt.Sprintf(`
		INSERT INTO %s AS u
		SELECT account_id, key_id, date_bin('%s', start, 'epoch') AS bin, sum(requests), least(sum(cost), $10),
			plan_id, rule, max(minute_requests), max(minute_cost)
		FROM changes GROUP BY account_id, key_id, plan_id, bin, rule
		ON CONFLICT (account_id, key_id, plan_id, start, rule) DO UPDATE
		SET requests = u.requests + excluded.requests, cost = least(u.cost + excluded.cost, $10),
			peak_requests = greatest(u.peak_requests, excluded.peak_requests), peak_cost = greatest(u.peak_cost, excluded.peak_cost)`,
		table, grain)
}
