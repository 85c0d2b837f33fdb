package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Group is the usage that has one value of a [Dimension].
type Group struct {
	Name string `json:"name"`
	Tally
	Units Units `json:"units,omitzero" doc:"The total of each unit; absent for addresses and users"`
}

// SortGroups puts the largest first.
func SortGroups(groups []Group) {
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Name, b.Name))
	})
}

// FitGroups returns groups that add up to the total, largest first. Any shortfall goes to the group
// [Unknown]. Any excess is taken from the largest groups, where it matters least.
// No given figure may be negative.
func FitGroups(groups []Group, total Group) []Group {
	// A key, a rule or an account may itself be named "unknown". Its usage becomes part of the shortfall.
	groups = slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return g.Name == Unknown })
	SortGroups(groups)
	rest := Group{Name: Unknown, Tally: total.Tally, Units: Units{}}
	maps.Copy(rest.Units, total.Units)
	fitted := make([]Group, 0, len(groups)+1)
	for _, group := range slices.Backward(groups) {
		fitted = append(fitted, rest.take(group))
	}
	rest.Units.DropEmpty()
	fitted = slices.DeleteFunc(append(fitted, rest), func(g Group) bool { return g.Tally == Tally{} && len(g.Units) == 0 })
	SortGroups(fitted)
	return fitted
}

// take subtracts as much of wanted as the group has, and returns that part.
func (g *Group) take(wanted Group) Group {
	taken := Group{Name: wanted.Name, Units: Units{}, Tally: Tally{
		Allowed: min(wanted.Allowed, g.Allowed), Refused: min(wanted.Refused, g.Refused), Cost: min(wanted.Cost, g.Cost),
	}}
	g.Add(Tally{Allowed: -taken.Allowed, Refused: -taken.Refused, Cost: -taken.Cost})
	for unit, amount := range wanted.Units {
		if available := min(amount, g.Units[unit]); available > 0 {
			taken.Units[unit] = available
			g.Units[unit] -= available
		}
	}
	return taken
}
