package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Meter is a current rule, and how much of it a subject has used.
type Meter struct {
	Rule        model.Rule
	Measure     model.Measure
	Description string
	// Standing is nil for a rule that counts each user or address on its own, and for one with Values.
	Standing *wire.Standing
	// Key names the key that Standing belongs to, for a rule per key. On an account's page, it is
	// the key that has used the most.
	Key string
	// BlockedKeys are the keys that have nothing left of a rule per key.
	BlockedKeys []string
	// Overridden is true if an override changes the plan's limit.
	Overridden bool

	// Values is set for a rule that counts by a label. It has a meter for each value that was read, the fullest first.
	// MoreValues is true if there may be other values.
	Values     []Meter
	MoreValues bool
	// Label is set on the meter of one value. Its Value is empty for the checks without the label.
	Label model.Label

	plan  *model.Plan
	keyID int64 // of Key
}

// newMeters returns a meter without a standing for each of a subject's rules. If a rule counts by a label that the key
// itself has, the meter is for the key's value.
func newMeters(subject Subject, currency model.Currency, now time.Time) (meters []Meter) {
	plan, labels := subject.Plan(), subject.labels()
	for _, rule := range subject.found.Rules(now) {
		meter := Meter{Rule: rule, Measure: plan.Measure(rule.Name, currency), plan: plan}
		planned := cmp.Or(plan.Rule(rule.Name), &rule)
		meter.Overridden = !planned.EqualExceptName(rule)
		meter.Description = meter.describe(rule)
		switch value, isFixed := labels[rule.By]; {
		case isFixed:
			meter = meter.forValue(value)
		case subject.Key() != nil && meter.Overridden:
			// An override may name another key's project, which this key's holder must not learn.
			rule.Limits = maps.Clone(rule.Limits)
			maps.DeleteFunc(rule.Limits, func(value string, _ int64) bool {
				_, isListed := planned.Limits[value]
				return !isListed
			})
			meter.Description = meter.describe(rule)
		}
		meters = append(meters, meter)
	}
	return meters
}

// withStandings gives each meter its rule's entry in an answer's standings, if any.
func withStandings(meters []Meter, standings []wire.Standing) []Meter {
	for i, meter := range meters {
		standing := standingOf(standings, meter.Rule.Name)
		if standing != nil && meter.Rule.By != "" {
			meters[i] = meter.forValue(standing.Label)
		}
		meters[i].Standing = standing
	}
	return meters
}

func standingOf(standings []wire.Standing, rule string) *wire.Standing {
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return &standings[i]
	}
	return nil
}

func (m Meter) describe(rule model.Rule) string {
	if rule.Name == model.SpendBudgetRule { // It is money even if the plan has no prices.
		return m.Measure.Format(rule.Limit) + " a month per key"
	}
	return describe.Rule(m.plan, &rule)
}

// forValue returns a meter without a standing for one value of the rule's By label.
func (m Meter) forValue(value string) Meter {
	rule := m.Rule.ForValue(value)
	return Meter{
		Rule: rule, Measure: m.Measure, Description: m.describe(rule), Label: model.Label{Name: m.Rule.By, Value: value},
		Overridden: rule.Limit != m.plan.Rule(rule.Name).LimitFor(value), plan: m.plan,
	}
}

// add merges an owner's standing into the meter, which keeps the standing with the most usage.
func (m *Meter) add(owner Subject, standing *wire.Standing) {
	// A rule per key counts the checks without one, such as those by external ID, under their account.
	isOwn := m.Rule.Per == limiter.PerAccount || (m.Rule.Per == limiter.PerKey && (owner.Key() != nil || standing.Used > 0))
	if !isOwn || m.Rule.When.Excludes(owner.labels()) {
		return
	}
	if m.Rule.By != "" && m.Label.Name == "" {
		m.addToValue(owner, standing)
		return
	}
	if standing.Label != m.Label.Value {
		return
	}
	key, keyID := "", int64(0)
	if m.Rule.Per == limiter.PerKey && owner.Key() != nil {
		key, keyID = owner.Key().Name, owner.Key().ID
	}
	if key != "" && standing.Remaining == 0 && !slices.Contains(m.BlockedKeys, key) {
		m.BlockedKeys = append(m.BlockedKeys, key)
	}
	if m.Standing == nil || m.Standing.Used < standing.Used {
		m.Standing, m.Key, m.keyID = standing, key, keyID
	}
}

func (m *Meter) addToValue(owner Subject, standing *wire.Standing) {
	if m.Rule.When.Excludes(model.Labels{m.Rule.By: standing.Label}) {
		return
	}
	i := slices.IndexFunc(m.Values, func(value Meter) bool { return value.Label.Value == standing.Label })
	if i < 0 {
		i = len(m.Values)
		m.Values = append(m.Values, m.forValue(standing.Label))
	}
	m.Values[i].add(owner, standing)
}

// sortValues puts the fullest value first. It drops the counter of the checks without the label, if that is unused and
// there are others.
func (m *Meter) sortValues() {
	if len(m.Values) > 1 {
		m.Values = slices.DeleteFunc(m.Values, func(value Meter) bool { return value.Label.Value == "" && value.Standing.Used == 0 })
	}
	slices.SortFunc(m.Values, func(a, b Meter) int {
		return cmp.Or(cmp.Compare(b.Share(), a.Share()), cmp.Compare(a.Label.Value, b.Label.Value))
	})
}

// IsWithoutKey reports whether the standing of a rule per key is that of the account's checks without one.
func (m Meter) IsWithoutKey() bool {
	return m.Rule.Per == limiter.PerKey && m.Standing != nil && m.Key == ""
}

// Counters returns the meter's values or, if it has none, the meter itself. The first is the fullest.
func (m Meter) Counters() []Meter {
	if len(m.Values) > 0 {
		return m.Values
	}
	return []Meter{m}
}

// Allowance is like [model.Rule.Allowance], but for a bucket it is the burst. The meter must have a standing.
func (m Meter) Allowance() int64 {
	if m.Rule.IsUncapped() {
		return *m.Rule.Included
	}
	return m.Standing.Limit
}

// Share returns how much of the allowance is used. It is negative if nothing is allowed or used, so that a value that
// the plan forbids does not sort as the fullest.
func (m Meter) Share() float64 {
	switch {
	case m.Allowance() > 0:
		return float64(m.Standing.Used) / float64(m.Allowance())
	case m.Standing.Used > 0:
		return math.Inf(1)
	}
	return -1
}

const nearShare = 0.8

// NearLimit reports whether at least 80% of the allowance is used.
func (m Meter) NearLimit() bool {
	return m.Standing != nil && m.Allowance() > 0 && m.Share() >= nearShare
}

// IsUsedUp reports whether the counter was read, and has nothing left.
func (m Meter) IsUsedUp() bool {
	return m.Standing != nil && m.Standing.Remaining == 0
}

// Overage returns what is used beyond a quota's included amount.
func (m Meter) Overage() int64 {
	if m.Standing == nil || m.Rule.Included == nil {
		return 0
	}
	return max(m.Standing.Used-*m.Rule.Included, 0)
}

// Period returns the running period of a quota. The meter must have a standing.
func (m Meter) Period(now time.Time) model.Period {
	// The counter was read a moment after now.
	end := now.Add(time.Duration(m.Standing.ResetAfter) * time.Millisecond).Round(time.Minute)
	return model.Period{Start: end.Add(-m.Standing.Window), End: end}
}
