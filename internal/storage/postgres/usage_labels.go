package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// OthersNotKept marks checks whose combination of labels exceeded the daily limit on combinations. Each of their other
// labels then reads as [model.Other].
const OthersNotKept model.LabelSet = model.Other

// labelValue returns SQL for a label's value in a row of usage_labels, which is empty if the row's checks lack the
// label. nameArg is the query's placeholder for the label's name.
func labelValue(nameArg string) string {
	return fmt.Sprintf(`CASE WHEN name = %[1]s THEN value WHEN other_labels = '%[2]s' THEN '%[3]s'
		ELSE split_part(split_part(other_labels, chr(10) || %[1]s || ':', 2), chr(10), 1) END`, nameArg, OthersNotKept, model.Other)
}

// labelConditions returns the conditions that select the rows of a label whose checks pass the first count filters.
func labelConditions(nameArg string, count int) string {
	var conditions strings.Builder
	conditions.WriteString(" AND name = " + nameArg)
	for i := range count {
		value := labelValue(filterNameArg(i))
		if filterNameArg(i) == nameArg { // The index can check a bare column.
			value = "value"
		}
		fmt.Fprintf(&conditions, " AND %s = @value%d", value, i)
	}
	return conditions.String()
}

func filterNameArg(i int) string {
	return fmt.Sprint("@label", i)
}

// labelFilters returns the filters, with [model.Unknown] as an empty value. Filters with a value come first, and each
// group is sorted by name. The first filter decides which label's rows are read, so a fixed order keeps the result
// stable where combinations were not kept.
func (u *UsageQuery) labelFilters() []model.Label {
	var present, absent []model.Label
	for _, label := range slices.SortedFunc(slices.Values(u.Labels), func(a, b model.Label) int { return cmp.Compare(a.Name, b.Name) }) {
		if label.Value == model.Unknown {
			absent = append(absent, model.Label{Name: label.Name})
		} else {
			present = append(present, model.Label{Name: label.Name, Value: sanitizeText(label.Value)})
		}
	}
	return append(present, absent...)
}

// selectsWithLabels is like [UsageQuery.selects], but also filters and groups by labels.
func (u *UsageQuery) selectsWithLabels(grain Grain, where string, kinds RowKinds, by model.Dimension) []string {
	const shared = "SELECT account_id, key_id, start, rule, endpoint, plan, unit, "
	from, filters := u.fromLabels(grain, where, by)+kinds.condition(), u.labelFilters()
	group := "''"
	if by.Label() != "" {
		group = labelValue("@by")
	}
	labelled := shared + "requests, amount, " + group + from
	switch {
	case len(filters) > 0 && filters[0].Value != "":
		return []string{labelled + labelConditions(filterNameArg(0), len(filters))}
	case by.Label() != "":
		return []string{labelled + labelConditions("@by", len(filters))}
	}
	// Checks without a label have no rows of their own, so they are computed as all checks minus those with the label.
	// Each term subtracts only the checks that the earlier terms have not.
	selects := u.selects(grain, where, kinds, by)
	for i := range filters {
		selects = append(selects, shared+"-requests, -amount, ''"+from+labelConditions(filterNameArg(i), i))
	}
	return selects
}

func (u *UsageQuery) fromLabels(grain Grain, where string, by model.Dimension) string {
	return u.fromDetails("usage_labels_with_recent", grain, where, by) + u.endpointCondition()
}

// LabelNames returns the names of the labels that a scope has used the longest in a span, at most count, sorted.
func (q Queries) LabelNames(ctx context.Context, scope model.Scope, span Span, count int) ([]string, error) {
	args := span.args(scope)
	args["grain"], args["count"] = span.Grain.seconds(), count
	const inSpan = " AND grain = @grain AND start >= @from AND start < @to"
	stored := "SELECT DISTINCT start, name FROM usage_labels WHERE key_id = @key" + inSpan
	if scope.KeyID == 0 {
		// This is a skip scan: it jumps through the index from one name to the next, past the rows of all their keys,
		// values and endpoints.
		const first = "SELECT start, name FROM usage_labels WHERE account_id = @account AND plan_id = @plan AND grain = @grain AND start < @to AND "
		const only = " ORDER BY start, name LIMIT 1"
		stored = "(" + first + "start >= @from" + only + ") UNION ALL SELECT following.* FROM stored, LATERAL (" +
			first + "(start, name) > (stored.start, stored.name)" + only + ") following"
	}
	return collect(ctx, q, pgx.RowTo[string], `
		WITH RECURSIVE stored AS (`+stored+`), names AS (
			SELECT name FROM (SELECT * FROM stored UNION SELECT start, name FROM usage_recent_expanded WHERE name <> '' AND `+inScope+inSpan+`) used
			GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT @count
		)
		SELECT name FROM names ORDER BY 1`, args)
}
