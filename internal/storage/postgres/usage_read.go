package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Grain is the most time that one row of usage covers.
//
// Hours and days are those of UTC. One that an account's midnight falls into has two rows, the second
// of which starts at that midnight. So rows add up to the account's days, and also to those of UTC.
type Grain time.Duration

// The grains of the usage tables.
const (
	Minutes = Grain(time.Minute)
	Hours   = Grain(time.Hour)
	Days    = Grain(24 * time.Hour)
)

var usageTables = map[Grain]string{Minutes: "usage_minutes", Hours: "usage_hours", Days: "usage_days"}

// RowStart returns the start of the row that contains t, given the start of the scope's day at t.
func (g Grain) RowStart(t, day time.Time) time.Time {
	return model.Later(t.Truncate(time.Duration(g)), day)
}

func (g Grain) seconds() int32 {
	return int32(time.Duration(g).Seconds())
}

// Span selects the rows of one grain that start within a period.
type Span struct {
	Grain Grain
	model.Period
}

// costTotal returns SQL for a sum of costs as it is shown: never negative, and at most [model.MaxCost].
func costTotal(sum string) string {
	return "greatest(" + capped("coalesce("+sum+", 0)") + ", 0)"
}

var tallyColumns = `
	coalesce(sum(requests) FILTER (WHERE rule = ''), 0)::bigint AS allowed,
	coalesce(sum(requests) FILTER (WHERE rule <> ''), 0)::bigint AS refused,
	` + costTotal("sum(cost) FILTER (WHERE rule = '')") + ` AS cost`

// inScope takes [Span.args]. An account's scope includes its keys. The subquery hides the account's id
// from the planner, which for a large account would scan all rows by time.
const inScope = "account_id = (SELECT @account::bigint) AND (key_id = @key OR (@key = 0 AND @account <> 0)) AND plan_id = @plan"

// rows returns FROM and WHERE clauses that take [Span.args].
func (s Span) rows() string {
	return " FROM " + usageTables[s.Grain] + " WHERE start >= @from AND start < @to AND " + inScope + " "
}

func (s Span) args(scope model.Scope) pgx.NamedArgs {
	return pgx.NamedArgs{"from": s.Start, "to": s.End, "account": scope.AccountID, "key": scope.KeyID, "plan": scope.Plan}
}

// HasUsage reports whether a scope has any usage in a span.
func (q Queries) HasUsage(ctx context.Context, scope model.Scope, span Span) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT EXISTS (SELECT"+span.rows()+")", span.args(scope))
}

// KeyTallies returns the tally of each of the keys over a span, in order.
func (q Queries) KeyTallies(ctx context.Context, keys []model.Scope, span Span) ([]model.Tally, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Tally], `
		SELECT tally.* FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY AS k (account_id, id, position),
		LATERAL (SELECT `+tallyColumns+` FROM `+usageTables[span.Grain]+` u
			WHERE u.account_id = k.account_id AND key_id = k.id AND plan_id = '' AND start >= $3 AND start < $4) tally
		ORDER BY position`,
		column(keys, func(s *model.Scope) int64 { return s.AccountID }),
		column(keys, func(s *model.Scope) int64 { return s.KeyID }),
		span.Start, span.End)
}

// TopKeys returns the keys with the most allowed checks on a UTC day, and
// those with the most 429s. It reads all of that day's rows.
func (q Queries) TopKeys(ctx context.Context, day model.Period, count int) ([]model.Scope, error) {
	return collect(ctx, q, pgx.RowToStructByNameLax[model.Scope], `
		WITH keys AS (
			SELECT account_id, key_id, sum(requests) FILTER (WHERE rule = '') AS allowed, sum(requests) FILTER (WHERE rule <> '') AS refused
			FROM usage_days WHERE start >= $1 AND start < $2 AND key_id <> 0 GROUP BY 1, 2
		)
		(SELECT account_id, key_id FROM keys WHERE allowed > 0 ORDER BY allowed DESC, key_id LIMIT $3)
		UNION (SELECT account_id, key_id FROM keys WHERE refused > 0 ORDER BY refused DESC, key_id LIMIT $3)
		ORDER BY key_id`, day.Start, day.End, count)
}
