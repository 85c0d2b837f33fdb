package model

import (
	"cmp"
	"maps"
	"slices"
)

// Units holds the total of each unit, by its name.
type Units map[string]int64

// Add adds to a unit's total, which is capped at [MaxCost].
func (u *Units) Add(unit string, amount int64) {
	if *u == nil {
		*u = Units{}
	}
	(*u)[unit] = AddCost((*u)[unit], amount)
}

// Largest returns the names of the units with the largest totals, at most count, largest first.
func (u *Units) Largest(count int) []string {
	names := slices.SortedFunc(maps.Keys(*u), func(a, b string) int {
		return cmp.Or(cmp.Compare((*u)[b], (*u)[a]), cmp.Compare(a, b))
	})
	return names[:min(len(names), count)]
}

// DropEmpty removes the totals that are not above 0.
func (u *Units) DropEmpty() {
	maps.DeleteFunc(*u, func(_ string, total int64) bool { return total <= 0 })
}
