package usage

import (
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// The types row, sum and unitAmount are stored in a [batch], so their fields must keep their names.

type row[Key comparable] struct {
	Key Key
	Sum sum
}

type sum struct {
	Requests, Cost int64
	// Corrections counts the refunds and excesses that changed a meter.
	Corrections       int64
	UncertainRefusals int64
	Units             []unitAmount
}

type unitAmount struct {
	Unit    string
	Metered bool
	Amount  int64
}

// isBilled reports whether the unit is exempt from the daily bound. Plans bound the number of such units.
func (u unitAmount) isBilled() bool {
	return u.Metered || u.Unit == limiter.UnitSpend
}

func (s *sum) add(other *sum) {
	s.Requests += other.Requests
	s.Corrections += other.Corrections
	s.UncertainRefusals += other.UncertainRefusals
	s.Cost = model.AddCost(s.Cost, other.Cost)
	if s.Units == nil {
		s.Units = slices.Grow(s.Units, len(other.Units))
	}
	for _, added := range other.Units {
		i := slices.IndexFunc(s.Units, func(u unitAmount) bool { return u.Unit == added.Unit && u.Metered == added.Metered })
		if i < 0 {
			s.Units = append(s.Units, added)
		} else {
			s.Units[i].Amount = model.AddCost(s.Units[i].Amount, added.Amount)
		}
	}
}

// table sums amounts by key, and keeps its rows in the order in which they were first used.
type table[Key comparable] struct {
	rows  []row[Key]
	index map[Key]int
}

func newTable[Key comparable](size int) table[Key] {
	return table[Key]{rows: make([]row[Key], 0, size), index: make(map[Key]int, size)}
}

// add returns the index of the key's row, which it creates if need be.
func (t *table[Key]) add(key Key, amounts *sum) int {
	i, known := t.index[key]
	if !known {
		if t.index == nil {
			t.index = map[Key]int{}
		}
		i = len(t.rows)
		t.index[key] = i
		t.rows = append(t.rows, row[Key]{Key: key})
	}
	t.rows[i].Sum.add(amounts)
	return i
}

func (t *table[Key]) addAll(rows []row[Key]) {
	for i := range rows {
		t.add(rows[i].Key, &rows[i].Sum)
	}
}

// fits reports whether adding to the key would leave at most capacity rows.
func (t *table[Key]) fits(key Key, capacity int) bool {
	if len(t.rows) < capacity {
		return true
	}
	_, known := t.index[key]
	return known
}
