package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Load is an amount of traffic, allowed or not.
type Load struct {
	Requests, Cost float64
}

// DemandCeiling holds upper bounds on an account's traffic.
type DemandCeiling struct {
	AccountID int64
	// KeyMinute bounds any single key's load in a minute. Minute and Day bound all keys together.
	KeyMinute, Minute, Day Load
	// Billed sums the account's billing periods. Its Cost leaves out the Refused requests.
	Billed  Load
	Refused float64
	// Series counts the combinations of key and outcome. HourRows and MinuteRows bound the
	// account's rows in usage_hours and usage_minutes.
	Series, HourRows, MinuteRows int64
}

// DemandCeilings returns the bounds for each of a plan's accounts that has usage since a UTC day.
// It makes one pass over usage_days. Billing periods count if they end after billedSince.
func (q Queries) DemandCeilings(ctx context.Context, plan string, since, minutesSince, billedSince time.Time) ([]DemandCeiling, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (c DemandCeiling, err error) {
		err = row.Scan(&c.AccountID, &c.KeyMinute.Requests, &c.KeyMinute.Cost, &c.Minute.Requests, &c.Minute.Cost, &c.Day.Requests, &c.Day.Cost,
			&c.Series, &c.HourRows, &c.MinuteRows, &c.Billed.Requests, &c.Billed.Cost, &c.Refused)
		return c, err
	}, `
		WITH days AS (
			SELECT account_id, key_id, rule, date_bin('1 day', start, 'epoch') AS start,
				max(peak_requests) AS peak_requests, max(peak_cost) AS peak_cost, sum(requests::float8) AS requests, sum(cost::float8) AS cost
			FROM usage_days WHERE start >= $2 AND account_id IN (SELECT id FROM accounts WHERE plan_id = $1) GROUP BY 1, 2, 3, 4
		), series AS (
			SELECT account_id, rule = '' AS allowed, max(peak_requests)::float8 AS peak_requests, max(peak_cost)::float8 AS peak_cost,
				max(requests)::float8 AS requests, max(cost)::float8 AS cost, sum(least(requests, 24)::int) AS hours,
				sum(least(requests, 1440)::int) FILTER (WHERE start > $3::timestamptz - interval '24 hours') AS minutes
			FROM days GROUP BY account_id, key_id, rule
		), ceilings AS (
			SELECT account_id,
				coalesce(max(peak_requests) FILTER (WHERE allowed), 0) + coalesce(sum(peak_requests) FILTER (WHERE NOT allowed), 0),
				coalesce(max(peak_cost) FILTER (WHERE allowed), 0) + coalesce(sum(peak_cost) FILTER (WHERE NOT allowed), 0),
				sum(peak_requests), sum(peak_cost), sum(requests), sum(cost), count(*), sum(hours)::bigint, coalesce(sum(minutes), 0)::bigint
			FROM series GROUP BY account_id
		)
		SELECT ceilings.*, billed.* FROM ceilings, LATERAL (
			SELECT coalesce(sum((allowed + refused)::float8), 0), coalesce(sum(cost::float8), 0), coalesce(sum(refused::float8), 0)
			FROM billing_totals b WHERE b.account_id = ceilings.account_id AND ends_at > $4
				AND starts_at > $4::timestamptz - interval '63 days' -- no period is longer
		) billed`,
		foldName(plan), since, minutesSince, billedSince)
}

// DemandRow is a row of usage of any grain.
type DemandRow struct {
	AccountID, KeyID int64
	Start            time.Time
	Grain            Grain
	Rule             string // the rule that refused, or "" for allowed requests
	Total, Peak      Load   // Peak is the load of the busiest minute.
}

// Demand returns the accounts' rows in the spans, sorted by account and then by time. It joins the
// two rows of an hour or a day that an account's midnight splits.
func (q Queries) Demand(ctx context.Context, accountIDs []int64, spans []Span) ([]DemandRow, error) {
	args := []any{accountIDs}
	var selects []string
	for _, span := range spans {
		peaks := "max(peak_requests), max(peak_cost)"
		if span.Grain == Minutes {
			peaks = "max(requests), max(cost)"
		}
		args = append(args, span.Start, span.End)
		selects = append(selects, fmt.Sprintf(`
			SELECT key_id, date_bin('%d seconds', start, 'epoch') AS start, %d::bigint, rule, sum(requests)::bigint, sum(cost)::bigint, %s
			FROM %s WHERE account_id = a.id AND start >= $%d AND start < $%d GROUP BY 1, 2, 4`,
			span.Grain.seconds(), span.Grain, peaks, usageTables[span.Grain], len(args)-1, len(args)))
	}
	// OFFSET 0 keeps the planner from scanning everyone's rows by time.
	return collect(ctx, q, func(row pgx.CollectableRow) (r DemandRow, err error) {
		var requests, cost, peakRequests, peakCost int64
		err = row.Scan(&r.AccountID, &r.KeyID, &r.Start, (*int64)(&r.Grain), &r.Rule, &requests, &cost, &peakRequests, &peakCost)
		r.Total, r.Peak = Load{float64(requests), float64(cost)}, Load{float64(peakRequests), float64(peakCost)}
		return r, err
	}, `SELECT a.id, u.* FROM unnest($1::bigint[]) a (id), LATERAL (`+strings.Join(selects, " UNION ALL ")+` OFFSET 0) u
		ORDER BY a.id, u.start, u.key_id`, args...)
}
