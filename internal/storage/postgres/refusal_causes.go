package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// RefusedGroup is the part of a rule's refusals that one key or endpoint had.
type RefusedGroup struct {
	Rule string
	// OfRule counts all of the rule's refusals, and Groups the keys or endpoints that had any.
	OfRule, Groups int64
	// Name is empty for the refusals without a key or an endpoint.
	Name    string
	Refused int64
}

// MostRefused returns the groups that each rule refused the most, at most count for a rule. The rule
// with the most refusals comes first.
func (q Queries) MostRefused(ctx context.Context, query *UsageQuery, by model.Dimension, count int) ([]RefusedGroup, error) {
	rows, args := query.rows(CheckRows, by)
	args["count"] = count
	group := groupingOf(by)
	return collect(ctx, q, pgx.RowToStructByPos[RefusedGroup], `
		WITH totals AS (
			SELECT rule, `+group.id+` AS id, sum(requests) AS refused FROM `+rows+` WHERE rule <> '' GROUP BY 1, 2 HAVING sum(requests) > 0
		), top AS (
			SELECT *, sum(refused) OVER same_rule AS of_rule, count(id) OVER same_rule AS groups,
				row_number() OVER (same_rule ORDER BY id IS NULL, refused DESC, id) AS rank
			FROM totals WINDOW same_rule AS (PARTITION BY rule)
		)
		SELECT rule, of_rule::bigint, groups, coalesce(`+group.name+`, ''), refused::bigint
		FROM top WHERE rank <= @count ORDER BY of_rule DESC, rule, rank`, args)
}

// LatestRefusalOfEachRule returns each rule's newest sample within a period, for a key or an account.
func (q Queries) LatestRefusalOfEachRule(ctx context.Context, scope model.Scope, period model.Period) ([]model.RefusedCheck, error) {
	return collect(ctx, q, scanRefusal, `
		SELECT r.at, r.key_id, coalesce(k.name, ''), r.route, r.rule, r.retry_after_ms, coalesce(r.details, '{}') FROM (
			SELECT max(ARRAY[(extract(epoch FROM at) * 1e6)::bigint, id]) AS latest FROM refusals
			WHERE account_id = $1 AND $2::bigint IN (key_id, 0) AND plan_id = '' AND at >= $3 AND at < $4 GROUP BY rule
		) rules JOIN refusals r ON r.id = latest[2] LEFT JOIN keys k ON k.id = r.key_id`,
		scope.AccountID, scope.KeyID, period.Start, period.End)
}
