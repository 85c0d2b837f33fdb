package postgres

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// DetailKey identifies a row of usage_recent.
type DetailKey struct {
	model.Scope
	// Grain is [Minutes] or [Hours]. An hour also counts for the row of [Days] that starts at Day.
	Grain                       Grain
	Start, Day                  int64 // in Unix seconds
	Endpoint, Rule, DecidedPlan string
	// A row counts for usage_labels if it has a Label, and for usage_details if InDetails.
	Label     DetailLabel
	InDetails bool
	// Units are the names of the row's amounts, separated by spaces.
	Units string
}

// DetailLabel holds the key columns that usage_labels has in addition to those of usage_details.
type DetailLabel struct {
	model.Label
	// Others are the checks' other labels, or [OthersNotKept].
	Others model.LabelSet
}

// DetailRow holds the figures to add to a row.
type DetailRow struct {
	DetailKey
	Requests, Cost int64
	Amounts        []int64
}

// AddDetails adds rows to the breakdowns. They must have distinct keys.
func (tx UsageTx) AddDetails(ctx context.Context, all []DetailRow) error {
	return InChunks(all, func(rows []DetailRow) error {
		// Postgres has no array of arrays that differ in length, so each row takes a slice of one.
		var amounts []int64
		firsts, lasts := make([]int, len(rows)), make([]int, len(rows))
		for i := range rows {
			firsts[i] = len(amounts) + 1
			amounts = append(amounts, rows[i].Amounts...)
			lasts[i] = len(amounts)
		}
		return tx.exec(ctx, addDetails,
			column(rows, func(r *DetailRow) int64 { return r.AccountID }),
			column(rows, func(r *DetailRow) int64 { return r.KeyID }),
			column(rows, func(r *DetailRow) string { return r.Plan }),
			column(rows, func(r *DetailRow) int32 { return r.Grain.seconds() }),
			column(rows, func(r *DetailRow) time.Time { return time.Unix(r.Start, 0) }),
			column(rows, func(r *DetailRow) time.Time { return time.Unix(r.Day, 0) }),
			column(rows, func(r *DetailRow) string { return r.Endpoint }),
			column(rows, func(r *DetailRow) string { return r.Rule }),
			column(rows, func(r *DetailRow) string { return r.DecidedPlan }),
			column(rows, func(r *DetailRow) string { return r.Label.Name }),
			column(rows, func(r *DetailRow) string { return r.Label.Value }),
			column(rows, func(r *DetailRow) string { return string(r.Label.Others) }),
			column(rows, func(r *DetailRow) bool { return r.InDetails }),
			column(rows, func(r *DetailRow) string { return r.Units }),
			column(rows, func(r *DetailRow) int64 { return r.Requests }),
			column(rows, func(r *DetailRow) int64 { return r.Cost }),
			firsts, lasts, amounts)
	})
}

var addDetails = `
	INSERT INTO usage_recent AS r
	SELECT account_id, key_id, plan_id, grain, start, day, endpoint, rule, plan, name, value, other_labels, in_details,
		units, hashtextextended(units, 0), requests, cost, coalesce(($19::bigint[])[first:last], '{}')
	FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::integer[], $5::timestamptz[], $6::timestamptz[], $7::text[], $8::text[],
		$9::text[], $10::text[], $11::text[], $12::text[], $13::boolean[], $14::text[], $15::bigint[], $16::bigint[], $17::integer[], $18::integer[])
		AS added (account_id, key_id, plan_id, grain, start, day, endpoint, rule, plan, name, value, other_labels, in_details,
			units, requests, cost, first, last)
	ON CONFLICT ON CONSTRAINT usage_recent_pkey DO UPDATE
	SET requests = r.requests + excluded.requests, cost = ` + capped("r.cost + excluded.cost") + `,
		amounts = ARRAY(SELECT ` + capped("unnest(r.amounts) + unnest(excluded.amounts)") + `)`

// lateUsage is how long after its end a minute or an hour usually still gets usage.
const lateUsage = 20 * time.Second

// RollUpDetails moves the minutes and the hours that are over out of usage_recent, at most count rows of
// each. No query's result changes.
func (tx UsageTx) RollUpDetails(ctx context.Context, now time.Time, count int) error {
	for _, grain := range []Grain{Minutes, Hours} {
		// The installation's row is moved before an account's, because deleting the account subtracts the account's row
		// from it.
		err := tx.exec(ctx, `
			SELECT roll_up_usage(array_agg(ctid)) FROM (
				SELECT ctid FROM usage_recent WHERE grain = $1 AND start < $2 ORDER BY start, account_id LIMIT $3
			) ended`,
			grain.seconds(), now.Add(-time.Duration(grain)-lateUsage), count)
		if err != nil {
			return err
		}
	}
	return nil
}
