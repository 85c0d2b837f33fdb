package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Grain is the length of time that one row of usage covers.
type Grain time.Duration

// The grains of the usage tables. Days are in UTC.
const (
	Minutes = Grain(time.Minute)
	Hours   = Grain(time.Hour)
	Days    = Grain(24 * time.Hour)
)

var usageTables = map[Grain]string{Minutes: "usage_minutes", Hours: "usage_hours", Days: "usage_days"}

// Span selects the rows of one grain that start within a period.
type Span struct {
	Grain Grain
	model.Period
}

var tallyColumns = fmt.Sprintf(`
	coalesce(sum(requests) FILTER (WHERE rule = ''), 0)::bigint AS allowed,
	coalesce(sum(requests) FILTER (WHERE rule <> ''), 0)::bigint AS refused,
	least(coalesce(sum(cost) FILTER (WHERE rule = ''), 0), %d)::bigint AS cost`, int64(model.MaxCost))

// rows returns FROM and WHERE clauses that take [Span.args]. An account's scope includes its keys. The
// subquery hides the account's id from the planner, which for a large account would scan all rows by time.
func (s Span) rows() string {
	return " FROM " + usageTables[s.Grain] + ` WHERE start >= @from AND start < @to
		AND account_id = (SELECT @account::bigint) AND (key_id = @key OR (@key = 0 AND @account <> 0)) AND plan_id = @plan `
}

func (s Span) args(scope model.Scope) pgx.NamedArgs {
	return pgx.NamedArgs{"from": s.Start, "to": s.End, "account": scope.AccountID, "key": scope.KeyID, "plan": scope.Plan}
}

// Series returns the steps of a span that have usage, oldest first. Steps are
// aligned to the epoch.
func (q Queries) Series(ctx context.Context, scope model.Scope, span Span, step time.Duration) ([]model.Point, error) {
	args := span.args(scope)
	args["step"] = step
	return collect(ctx, q, pgx.RowToStructByPos[model.Point],
		"SELECT date_bin(@step, start, 'epoch'),"+tallyColumns+span.rows()+"GROUP BY 1 ORDER BY 1", args)
}

// RefusalsByRule counts the refusals in a span by the rule that refused, largest count first.
func (q Queries) RefusalsByRule(ctx context.Context, scope model.Scope, span Span) ([]model.RuleRefusals, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.RuleRefusals],
		"SELECT rule, sum(requests)::bigint"+span.rows()+"AND rule <> '' GROUP BY 1 ORDER BY 2 DESC, 1", span.args(scope))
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

// BillingTotals lists an account's billing periods that have usage, newest first.
func (q Queries) BillingTotals(ctx context.Context, accountID int64, params model.ListParams) ([]model.BillingTotal, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.BillingTotal], `
		SELECT starts_at, ends_at, allowed, refused, cost FROM billing_totals
		WHERE account_id = $1 ORDER BY starts_at DESC`+limitClause(params), accountID)
}
