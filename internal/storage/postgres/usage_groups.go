package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// summedTallies sums rows of [tallyColumns].
var summedTallies = " sum(allowed) AS allowed, sum(refused) AS refused, " + costTotal("sum(cost)") + " AS cost"

// groupColumns makes the figures of a [model.Group] from one row of [tallyColumns] for each unit.
const groupColumns = `
	coalesce(sum(allowed), 0)::bigint, coalesce(sum(refused), 0)::bigint, coalesce(sum(cost) FILTER (WHERE unit = ''), 0)::bigint,
	coalesce(jsonb_object_agg(unit, cost) FILTER (WHERE unit <> '' AND cost > 0), '{}')`

// Total returns the tally and the units as one group without a name.
func (q Queries) Total(ctx context.Context, query *UsageQuery) (total model.Group, err error) {
	rows, args := query.rows(CheckRows|UnitRows, "")
	err = q.conn.QueryRow(ctx, "SELECT"+groupColumns+" FROM (SELECT unit,"+tallyColumns+" FROM "+rows+" GROUP BY 1) totals", args).
		Scan(&total.Allowed, &total.Refused, &total.Cost, &total.Units)
	return total, err
}

// grouping holds the SQL that groups rows by a dimension, and names a group by its id.
type grouping struct{ id, name string }

var groupings = map[model.Dimension]grouping{
	model.ByEndpoint: {id: "nullif(endpoint, '')", name: "top.id"},
	model.ByRule:     {id: "nullif(rule, '')", name: "top.id"},
	model.ByPlan:     {id: "nullif(plan, '')", name: "coalesce((SELECT name FROM plans WHERE id = top.id), top.id)"},
	model.ByAccount:  {id: "account_id", name: "(SELECT name FROM accounts WHERE id = top.id)"},
	model.ByKey: {id: "nullif(key_id, 0)", name: `(
		SELECT CASE @account::bigint WHEN 0 THEN a.name || '/' ELSE '' END || k.name FROM keys k JOIN accounts a ON a.id = k.account_id WHERE k.id = top.id)`},
}

func groupingOf(by model.Dimension) grouping {
	if by.Label() != "" {
		return grouping{id: "nullif(label, '')", name: "top.id"}
	}
	return groupings[by]
}

// Groups returns the largest groups of a dimension, at most count, and [model.Other] for the rest. It
// leaves out the checks that have no value, and those whose value was not recorded.
func (q Queries) Groups(ctx context.Context, query *UsageQuery, by model.Dimension, count int) ([]model.Group, error) {
	return q.groups(ctx, query, CheckRows|UnitRows, by, model.MetricRequests, count)
}

// Ranking is like [Queries.Groups], but names the groups with the most of a metric. They have units only if the metric is one.
func (q Queries) Ranking(ctx context.Context, query *UsageQuery, by model.Dimension, metric model.Metric, count int) ([]model.Group, error) {
	if metric.Unit() == "" {
		return q.groups(ctx, query, CheckRows, by, metric, count)
	}
	return q.groups(ctx, query, CheckRows|UnitRows, by, metric, count)
}

// metricOrders sort rows of [tallyColumns]. For points and units, that is by cost.
var metricOrders = map[model.Metric]string{model.MetricRequests: "allowed + refused DESC, ", model.MetricRefused: "refused DESC, "}

func (q Queries) groups(ctx context.Context, query *UsageQuery, kinds RowKinds, by model.Dimension, metric model.Metric, count int) ([]model.Group, error) {
	rows, args := query.rows(kinds, by)
	args["count"], args["unit"] = count, metric.Unit()
	group := groupingOf(by)
	return collect(ctx, q, pgx.RowToStructByPos[model.Group], `
		WITH totals AS (
			SELECT `+group.id+` AS id, unit,`+tallyColumns+` FROM `+rows+` WHERE `+group.id+` IS NOT NULL GROUP BY 1, 2
		), top AS (
			SELECT id FROM totals WHERE unit = @unit ORDER BY `+metricOrders[metric]+`cost DESC, id LIMIT @count
		), named AS (
			SELECT coalesce(name, '`+model.Other+`') AS name, unit,`+summedTallies+`
			FROM totals LEFT JOIN (SELECT id, `+group.name+` AS name FROM top) top USING (id) GROUP BY 1, 2
		)
		SELECT name,`+groupColumns+` FROM named GROUP BY 1`, args)
}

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
