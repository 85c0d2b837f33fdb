package describe

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// PlanChanges is like [Diff], but lists each changed entry of a rule's limits by itself, so that one
// change does not hide among a dozen values.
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
	return append(Diff(&from, &to), limitChanges...)
}

func listedLimit(plan *model.Plan, rule *model.Rule, value string) string {
	if limit, listed := rule.Limits[value]; listed {
		return plan.FormatUnit(rule.Counts, limit)
	}
	return ""
}
