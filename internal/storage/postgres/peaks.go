package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// PeakQuery asks for the busiest interval of each step of a series.
type PeakQuery struct {
	model.Scope
	// Spans must be no coarser than Interval, unless [PeakQuery.HasStoredPeaks].
	Spans []Span
	// Steps are given by their starts, oldest first.
	Steps []time.Time
	// Interval divides an hour. Intervals follow the clock.
	Interval time.Duration
	// Counts is "requests", "cost" or the name of a unit.
	Counts string
	// PerKey takes each key on its own, instead of the scope as a whole.
	PerKey bool
	// Rule is the rule whose refusals are counted.
	Rule string
}

// HasStoredPeaks reports whether hours and days can answer the query. They keep each key's busiest
// minute, but not when it was, so the keys cannot be added up.
func (p *PeakQuery) HasStoredPeaks() bool {
	return p.PerKey && p.Interval == time.Minute && !limiter.IsUnit(p.Counts)
}

// Peak is the most that was allowed in one interval of a step, with the step's refusals.
type Peak struct {
	Step    int // an index of the steps
	Amount  int64
	Key     string // the key that reached Amount, if keys are taken on their own
	Refused int64
}

// Peaks returns a peak for each step that has usage, oldest first.
func (q Queries) Peaks(ctx context.Context, query *PeakQuery) ([]Peak, error) {
	intervals, args := query.intervals()
	args["steps"], args["interval"], args["counts"], args["refused_by"] = query.Steps, query.Interval, query.Counts, model.Fold(query.Rule)
	// The greatest array has the greatest amount, and carries its key along without a sort.
	return collect(ctx, q, pgx.RowToStructByPos[Peak], `
		SELECT step, greatest(peak[1], 0), coalesce((SELECT name FROM keys WHERE id = peak[2]), ''), refused FROM (
			SELECT greatest(width_bucket(start, @steps::timestamptz[]) - 1, 0) AS step,
				max(ARRAY[coalesce(amount, 0), key_id]) AS peak, coalesce(sum(refused), 0)::bigint AS refused
			FROM (`+intervals+`) intervals (start, key_id, amount, refused) GROUP BY 1
		) steps ORDER BY step`, args)
}

// intervals returns a query for the start, key, allowed amount and refusals of each interval.
func (p *PeakQuery) intervals() (string, pgx.NamedArgs) {
	usage := &UsageQuery{Scope: p.Scope, Spans: p.Spans}
	column, kinds, unit := "cost", CheckRows, "''"
	if p.Counts == limiter.CountsRequests {
		column = "requests"
	} else if limiter.IsUnit(p.Counts) {
		kinds, unit = CheckRows|UnitRows, "@counts"
	}
	if p.HasStoredPeaks() {
		return usage.union(func(grain Grain, where string) []string {
			peak := column
			if grain != Minutes {
				peak = "peak_" + column
			}
			return []string{fmt.Sprintf(
				"SELECT start, key_id, CASE rule WHEN '' THEN %s END, CASE lower(rule) WHEN @refused_by THEN requests END FROM %s%s AND %s",
				peak, usageTables[grain], where, inScope)}
		})
	}
	key := "0::bigint"
	if p.PerKey {
		key = "key_id"
	}
	rows, args := usage.rows(kinds, "")
	return `
		SELECT date_bin(@interval::interval, start, 'epoch'), ` + key + `,
			` + costTotal("sum("+column+") FILTER (WHERE rule = '' AND unit = "+unit+")") + `,
			sum(requests) FILTER (WHERE lower(rule) = @refused_by)
		FROM ` + rows + " GROUP BY 1, 2", args
}

// AveragePeaks replaces the stored peaks with the average minute. It is for generated history, which
// recorded an hour at once within the given period, and a day at once before it.
func (q Queries) AveragePeaks(ctx context.Context, hourly model.Period) error {
	err := q.exec(ctx, `
		UPDATE usage_hours SET peak_requests = (requests + 59) / 60, peak_cost = (cost + 59) / 60 WHERE start < $1`, hourly.End)
	if err != nil {
		return err
	}
	return q.exec(ctx, `
		UPDATE usage_days d SET (peak_requests, peak_cost) = (
			SELECT coalesce(max(h.peak_requests), (d.requests + 1439) / 1440), coalesce(max(h.peak_cost), (d.cost + 1439) / 1440) FROM usage_hours h
			WHERE (h.account_id, h.key_id, h.plan_id, h.rule) = (d.account_id, d.key_id, d.plan_id, d.rule)
				AND h.start >= greatest(d.start, $1) AND h.start < date_bin('1 day', d.start, 'epoch') + interval '24 hours'
		) WHERE start < $2`, hourly.Start, hourly.End)
}
