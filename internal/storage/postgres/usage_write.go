package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// capped returns SQL that keeps a sum within [model.MaxCost] of 0. An overflow would fail every later fold.
func capped(sum string) string {
	return fmt.Sprintf("greatest(least(%s, %d), %d)::bigint", sum, int64(model.MaxCost), int64(-model.MaxCost))
}

// UsageRow sums the decisions of one scope, minute and outcome.
type UsageRow struct {
	model.Scope
	Minute time.Time
	// Day is the start of the scope's day, at which its hours and days are split: see [Grain].
	Day time.Time
	// Rule names the rule that refused the checks, or is empty if they were allowed.
	Rule     string
	Requests int64
	Cost     int64 // negative if refunds exceed charges
}

// AddUsage adds rows to the minutes, hours and days.
func (tx UsageTx) AddUsage(ctx context.Context, all []UsageRow) error {
	return InChunks(all, func(rows []UsageRow) error {
		return tx.exec(ctx, addUsage,
			column(rows, func(r *UsageRow) int64 { return r.AccountID }),
			column(rows, func(r *UsageRow) int64 { return r.KeyID }),
			column(rows, func(r *UsageRow) string { return r.Plan }),
			column(rows, func(r *UsageRow) time.Time { return r.Minute }),
			column(rows, func(r *UsageRow) time.Time { return r.Day }),
			column(rows, func(r *UsageRow) string { return r.Rule }),
			column(rows, func(r *UsageRow) int64 { return r.Requests }),
			column(rows, func(r *UsageRow) int64 { return r.Cost }))
	})
}

var addUsage = `
	WITH batch AS (
		SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::timestamptz[], $6::text[], $7::bigint[], $8::bigint[])
			AS b (account_id, key_id, plan_id, start, day, rule, requests, cost)
	), minutes AS (
		INSERT INTO usage_minutes AS u
		SELECT account_id, key_id, start, sum(requests), ` + capped("sum(cost)") + `, plan_id, rule
		FROM batch GROUP BY account_id, key_id, plan_id, start, rule
		ON CONFLICT (account_id, key_id, plan_id, start, rule) DO UPDATE
		SET requests = u.requests + excluded.requests, cost = ` + capped("u.cost + excluded.cost") + `
		RETURNING account_id, key_id, plan_id, start, rule, requests AS minute_requests, cost AS minute_cost
	), changes AS (
		SELECT * FROM batch JOIN minutes USING (account_id, key_id, plan_id, start, rule)
	), hours AS (` + addToGrain("usage_hours", "1 hour") + `
	)` + addToGrain("usage_days", "1 day")

func addToGrain(table, grain string) string {
	return fmt.Sprintf(`
		INSERT INTO %[1]s AS u
		SELECT account_id, key_id, greatest(date_bin('%[2]s', start, 'epoch'), day) AS bin, sum(requests), %[3]s,
			plan_id, rule, max(minute_requests), max(minute_cost)
		FROM changes GROUP BY account_id, key_id, plan_id, bin, rule
		ON CONFLICT (account_id, key_id, plan_id, start, rule) DO UPDATE
		SET requests = u.requests + excluded.requests, cost = %[4]s,
			peak_requests = greatest(u.peak_requests, excluded.peak_requests), peak_cost = greatest(u.peak_cost, excluded.peak_cost)`,
		table, grain, capped("sum(cost)"), capped("u.cost + excluded.cost"))
}
