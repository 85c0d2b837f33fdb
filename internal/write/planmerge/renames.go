package planmerge

import (
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// FormerNames returns what each of a plan's rules was called in another version, as far
// as [inferRenames] can tell, or "" if it was not there.
func FormerNames(former, plan *model.Plan) []string {
	renames, names := inferRenames(former, plan), make([]string, len(plan.Rules))
	for i := range plan.Rules {
		if rule := former.Rule(renames.FormerName(plan.Rules[i].Name)); rule != nil {
			names[i] = rule.Name
		}
	}
	return names
}

// inferRenames finds the rules that differ between two versions only in their names. Versions do not
// record renames, so a rule that was both renamed and edited looks like a removal and an addition.
func inferRenames(former, plan *model.Plan) model.Renames {
	renames := model.Renames{}
	added := slices.DeleteFunc(slices.Clone(plan.Rules), func(r model.Rule) bool { return former.Rule(r.Name) != nil })
	for _, rule := range former.Rules {
		i := slices.IndexFunc(added, rule.EqualExceptName)
		if i >= 0 && plan.Rule(rule.Name) == nil {
			renames[rule.Name] = added[i].Name
			added = slices.Delete(added, i, i+1)
		}
	}
	return renames
}
