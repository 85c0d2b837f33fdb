package download

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// maxUnitColumns bounds the width of a CSV file, since every account can have units of its own.
const maxUnitColumns = 200

// unitColumns are the units that have a column, sorted. Any other unit counts as [model.Other].
type unitColumns []string

// unitColumnsOf returns the units with the largest totals, plus every unit that is billed.
func unitColumnsOf(lines []model.BillingLine) unitColumns {
	totals, billed := model.Units{}, map[string]bool{}
	for _, line := range lines {
		for unit, total := range line.Units {
			totals.Add(unit, total)
			if unit == limiter.UnitSpend || slices.Contains(line.MeteredUnits, unit) {
				billed[unit] = true
			}
		}
	}
	return largestUnits(totals, slices.Collect(maps.Keys(billed))...)
}

// largestUnits returns the columns of the largest units, and of the given ones.
func largestUnits(totals model.Units, always ...string) unitColumns {
	names := map[string]bool{}
	for _, unit := range append(totals.Largest(maxUnitColumns), always...) {
		names[unit] = true
	}
	if len(names) < len(totals) {
		names[model.Other] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func (c unitColumns) header() []string {
	names := make([]string, len(c))
	for i, unit := range c {
		names[i] = "units." + unit
	}
	return names
}

func (c unitColumns) cells(units model.Units) []string {
	cells, totals := make([]string, len(c)), map[int]int64{}
	for unit, total := range units {
		i, hasColumn := slices.BinarySearch(c, unit)
		if !hasColumn {
			i, hasColumn = slices.BinarySearch(c, model.Other)
		}
		if hasColumn { // A unit has no column if refunds cancel its total, even though single steps have an amount.
			totals[i] = model.AddCost(totals[i], total)
			cells[i] = number(totals[i])
		}
	}
	return cells
}
