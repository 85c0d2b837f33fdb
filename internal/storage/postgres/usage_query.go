package postgres

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// UsageQuery selects usage. Its spans must not overlap. Minutes have no endpoint, plan or label, so a query
// that is filtered or grouped by those must have none.
type UsageQuery struct {
	model.Scope
	model.UsageFilter
	Spans []Span
	// Unit, if set, selects one unit. It is only for a query of [UnitRows].
	Unit string
}

// RowKinds is a set of the kinds of row that a query needs.
type RowKinds int

// A check has one row for its request and cost, and one for each of its units.
const (
	CheckRows RowKinds = 1 << iota
	UnitRows
)

func (k RowKinds) condition() string {
	switch k {
	case CheckRows:
		return " AND unit = ''"
	case UnitRows:
		return " AND unit <> ''"
	}
	return ""
}

// rows returns a subquery and its arguments. It has the columns of usage_details, with amount as cost,
// and the value of the label that it is grouped by.
func (u *UsageQuery) rows(kinds RowKinds, by model.Dimension) (string, pgx.NamedArgs) {
	rows, args := u.union(func(grain Grain, where string) []string { return u.selectsWithLabels(grain, where, kinds, by) })
	args["by"] = by.Label()
	for i, label := range u.labelFilters() {
		args[fmt.Sprint("label", i)], args[fmt.Sprint("value", i)] = label.Name, label.Value
	}
	return rows + " AS u (account_id, key_id, start, rule, endpoint, plan, unit, requests, cost, label)", args
}

// union joins the selects of all spans. Each gets a WHERE clause for its span, the rule and the unit.
func (u *UsageQuery) union(selectsOf func(grain Grain, where string) []string) (string, pgx.NamedArgs) {
	args := Span{}.args(u.Scope)
	args["endpoint"], args["rule"] = sanitizeText(u.Endpoint), model.Fold(sanitizeText(u.Rule))
	filters := ""
	if u.Rule != "" {
		filters += " AND lower(coalesce(nullif(rule, ''), '" + model.Unknown + "')) = @rule"
	}
	if u.Unit != "" {
		args["onlyUnit"] = sanitizeText(u.Unit)
		filters += " AND unit = @onlyUnit"
	}

	var selects []string
	for i, span := range u.Spans {
		args[fmt.Sprint("from", i)], args[fmt.Sprint("to", i)] = span.Start, span.End
		where := fmt.Sprintf(" WHERE start >= @from%[1]d AND start < @to%[1]d%s", i, filters)
		selects = append(selects, selectsOf(span.Grain, where)...)
	}
	return "(" + strings.Join(selects, " UNION ALL ") + ")", args
}

// scopeConditions returns the conditions that select the scope in the tables of totals, and in those of breakdowns.
func (u *UsageQuery) scopeConditions(by model.Dimension) (totals, details string) {
	switch {
	case u.Scope == model.Scope{} && (by == model.ByAccount || by == model.ByKey):
		return "account_id <> 0", "account_id <> 0"
	case u.KeyID != 0:
		// Given the account too, the planner would prefer the primary key to the index by key.
		return inScope, "key_id = @key"
	}
	return inScope, inScope
}

func (u *UsageQuery) fromDetails(table string, grain Grain, where string, by model.Dimension) string {
	_, inDetails := u.scopeConditions(by)
	return fmt.Sprintf(" FROM %s%s AND %s AND grain = %d", table, where, inDetails, grain.seconds())
}

func (u *UsageQuery) endpointCondition() string {
	switch u.Endpoint {
	case "":
		return ""
	case model.Unknown:
		return " AND endpoint = ''"
	}
	return " AND endpoint = @endpoint"
}

// selects returns the SELECT statements for one span. It prefers the tables of totals, because the breakdowns have no
// history from version 0.1.0.
func (u *UsageQuery) selects(grain Grain, where string, kinds RowKinds, by model.Dimension) (selects []string) {
	const shared = "SELECT account_id, key_id, start, rule, "
	inTotals, _ := u.scopeConditions(by)
	totals := shared + "'', '', '', requests, cost, '' FROM " + usageTables[grain] + where + " AND " + inTotals
	fromDetails := u.fromDetails("usage_details_with_recent", grain, where, by)
	details := shared + "endpoint, plan, unit, requests, amount, ''" + fromDetails + u.endpointCondition()

	switch {
	case kinds&CheckRows == 0:
	case by == model.ByEndpoint || by == model.ByPlan || (u.Endpoint != "" && u.Endpoint != model.Unknown):
		selects = append(selects, details+CheckRows.condition())
	case u.Endpoint == model.Unknown:
		selects = append(selects, totals, shared+"'', '', '', -requests, -amount, ''"+fromDetails+" AND unit = '' AND endpoint <> ''")
	default:
		selects = append(selects, totals)
	}
	if kinds&UnitRows != 0 {
		selects = append(selects, details+UnitRows.condition())
	}
	return selects
}
