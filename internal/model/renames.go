package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Renames maps the current names of rules to their new names.
type Renames map[string]string

// Check verifies that each rename leads from a rule of the former version to a rule of the new one, and
// that no rule appears twice. The error is [Problems].
func (r Renames) Check(former, plan *Plan) error {
	var problems Problems
	sources, targets := uniqueNames{}, uniqueNames{}
	for _, from := range slices.Sorted(maps.Keys(r)) {
		switch to := r[from]; {
		case former.Rule(from) == nil:
			problems.Add("renamed_rules", fmt.Errorf("the current version has no rule named %.80q", from))
		case plan.Rule(to) == nil:
			problems.Add("renamed_rules", fmt.Errorf("the new version has no rule named %.80q", to))
		default:
			problems.Add("renamed_rules", sources.add(from))
			problems.Add("renamed_rules", targets.add(to))
		}
	}
	return problems.Err()
}

// NewName returns a rule's new name, or "" if it is not renamed and another rule takes its name.
func (r Renames) NewName(rule string) string {
	name := rule
	for from, to := range r {
		if strings.EqualFold(from, rule) {
			return to
		}
		if strings.EqualFold(to, rule) {
			name = ""
		}
	}
	return name
}

// FormerName is the inverse of [Renames.NewName].
func (r Renames) FormerName(rule string) string {
	inverse := make(Renames, len(r))
	for from, to := range r {
		inverse[to] = from
	}
	return inverse.NewName(rule)
}

// Apply returns a copy of the overrides, each under its rule's new name.
func (r Renames) Apply(overrides []Override) []Override {
	overrides = slices.Clone(overrides)
	for i := range overrides {
		overrides[i].Rule = r.NewName(overrides[i].Rule)
	}
	return overrides
}
