package model

import (
	"cmp"
	"slices"
	"strings"
)

// Metric is the figure by which usage is charted and ranked.
type Metric string

// The metrics, besides those of [UnitMetric].
const (
	MetricRequests Metric = "requests"
	MetricRefused  Metric = "refused"
	MetricPoints   Metric = "points"
)

const unitPrefix = "unit:"

// UnitMetric returns the metric of a unit's total.
func UnitMetric(unit string) Metric {
	return Metric(unitPrefix + unit)
}

// Unit returns the name of the unit that the metric sums, or "".
func (m Metric) Unit() string {
	if unit, isUnit := strings.CutPrefix(string(m), unitPrefix); isUnit {
		return unit
	}
	return ""
}

// Of returns the metric's value in some usage.
func (m Metric) Of(tally Tally, units Units) int64 {
	switch m {
	case MetricRequests:
		return tally.Total()
	case MetricRefused:
		return tally.Refused
	case MetricPoints:
		return tally.Cost
	}
	return units[m.Unit()]
}

// Rank returns the groups that have any of the metric, the most first.
func (m Metric) Rank(groups []Group) []Group {
	ranked := slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return m.Of(g.Tally, g.Units) == 0 })
	SortGroups(ranked)
	slices.SortStableFunc(ranked, func(a, b Group) int { return cmp.Compare(m.Of(b.Tally, b.Units), m.Of(a.Tally, a.Units)) })
	return ranked
}
