package describe

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// PlanChanges is like [Diff], but lists each changed entry of a rule's limits by itself, so that one
// change does not hide among a dozen values. It lists the order of prices only if they were reordered,
// or if a new price is not at the end.
func PlanChanges(before, after *model.Plan) []model.FieldChange {
	var limitChanges []model.FieldChange
	from, to := *before, *after
	from.Rules, to.Rules = slices.Clone(from.Rules), slices.Clone(to.Rules)
	for i := range to.Rules {
		rule := &to.Rules[i]
		former := from.Rule(rule.Name)
		if former == nil || former.By != rule.By {
			continue
		}
		values := slices.AppendSeq(slices.Collect(maps.Keys(former.Limits)), maps.Keys(rule.Limits))
		slices.Sort(values)
		for _, value := range slices.Compact(values) {
			change := model.FieldChange{
				Field: "rule " + rule.Name + ", limit for " + value, From: listedLimit(before, former, value), To: listedLimit(after, rule, value),
			}
			if change.From != change.To {
				limitChanges = append(limitChanges, change)
			}
		}
		former.Limits, rule.Limits = nil, nil
	}
	changes := Diff(&from, &to)
	if keepsPriceOrder(before.Prices, after.Prices) {
		changes = slices.DeleteFunc(changes, func(c model.FieldChange) bool { return c.Field == "prices" })
	}
	return append(changes, limitChanges...)
}

// keepsPriceOrder reports whether the remaining prices are in their former order, and ahead of the new ones.
// A price that matches everything is always last, so it does not count.
func keepsPriceOrder(before, after []model.Price) bool {
	scopes := func(prices []model.Price) (scopes []string) {
		for _, price := range prices {
			if !price.MatchesAll() {
				scopes = append(scopes, PriceScope(&price))
			}
		}
		return scopes
	}
	current := scopes(after)
	remaining := slices.DeleteFunc(scopes(before), func(scope string) bool { return !slices.Contains(current, scope) })
	return len(remaining) <= len(current) && slices.Equal(remaining, current[:len(remaining)])
}

func listedLimit(plan *model.Plan, rule *model.Rule, value string) string {
	if limit, listed := rule.Limits[value]; listed {
		return plan.FormatUnit(rule.Counts, limit)
	}
	return ""
}
