package limiter

import (
	"time"

	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// evaluation is the working state of one check, or of another call that uses counters.
type evaluation struct {
	rules     []matchedRule
	standings []Standing // one for each of rules
	// The rules are split between an operation for the store and one for local memory.
	shared, local operation
	// These sets are indexed like rules. answered holds the rules that have a standing to report.
	answered, shadows kernel.CounterSet

	metered []MeterAmount // empty unless the check has a meter, and may charge it

	// pricing and spend are set if the plan has prices.
	pricing Pricing
	spend   int64

	cost     int64
	at       time.Time
	delay    time.Duration
	replayed bool

	// reservationID is the same in the store and in memory, since a lost reply leaves the reservation in both.
	reservationID int64

	takesSlots   bool
	hasQuota     bool
	exceedsLimit bool // An enforced rule can never allow its amount.
}

// matchedRule is a rule that covers the request, and what the request would charge to it.
type matchedRule struct {
	*compiledRule
	label  string // the request's value of the rule's By label, if it has one
	amount int64
	free   bool // The rule counts cost, and the plan prices the route at 0.
}

// reset empties the decision and its evaluation, keeping their memory, and returns the evaluation.
func (d *Decision) reset() *evaluation {
	d.Allowed, d.Reason, d.Cost, d.Delay, d.RetryAfter, d.Failure, d.MayBeCharged = false, "", 0, 0, 0, nil, false
	d.WouldRefuse, d.Reservation, d.Replayed, d.Metered, d.Unconfirmed = nil, nil, false, nil, false
	d.Spend, d.Priced, d.BalanceNotSet = 0, false, false
	d.Rules, d.RefusingShadows = d.Rules[:0], d.RefusingShadows[:0]

	e := &d.scratch
	e.rules, e.standings, e.metered = e.rules[:0], d.Rules, e.metered[:0]
	e.answered, e.shadows, e.delay = 0, 0, 0
	e.reservationID, e.spend = 0, 0
	e.replayed, e.takesSlots, e.hasQuota, e.exceedsLimit = false, false, false, false
	return e
}

// matchRules finds the request's cost and spend, and adds the rules that cover its route and labels.
func (e *evaluation) matchRules(r *Request) error {
	parsed, err := route.Parse(r.Route)
	if err != nil {
		return fieldError("route", err.Error())
	}
	readings := parsed.AppendReadings(make([]route.Route, 0, 1))
	if r.Cost != nil {
		e.cost = *r.Cost
	} else {
		e.cost = r.Plan.costOf(readings)
	}
	if r.Plan.isPriced() {
		if err := e.price(r, readings); err != nil {
			return err
		}
	}

	for i := range r.Plan.rules {
		rule := &r.Plan.rules[i]
		if !rule.covers(readings) || !rule.when.match(r.Labels) || r.skips(&rule.Rule) {
			continue
		}
		switch rule.Counts {
		case CountsCost:
			e.addRule(rule, r.Labels, e.cost)
			e.rules[len(e.rules)-1].free = e.cost == 0 && r.Cost == nil
		case CountsRequests:
			e.addRule(rule, r.Labels, 1)
		default:
			e.addRule(rule, r.Labels, e.unit(r, rule.Counts))
		}
	}
	if r.Plan.prepaid {
		e.addBalance(e.spend)
	}
	if r.Meter != nil && !r.Peek {
		e.listMeterAmounts(r)
	}
	return nil
}

// unit returns the request's amount of a unit.
func (e *evaluation) unit(r *Request, name string) int64 {
	if name == UnitSpend && r.Plan.isPriced() {
		return e.spend
	}
	return r.Units[name]
}

// addRule adds a rule. If the amount exceeds its limit, the rule refuses whatever its usage.
func (e *evaluation) addRule(rule *compiledRule, labels map[string]string, amount int64) {
	label, limit := "", rule.counter.MaxAmount()
	if rule.By != "" {
		label = labels[rule.By]
		limit = new(rule.counterFor(label)).MaxAmount()
	}
	exceedsLimit := max(amount, 1) > limit
	if rule.Shadow {
		e.shadows |= 1 << len(e.rules)
	} else if exceedsLimit {
		e.answered |= 1 << len(e.rules)
		e.exceedsLimit = true
	}
	e.takesSlots = e.takesSlots || rule.Algorithm == Concurrency
	e.hasQuota = e.hasQuota || rule.isQuota()
	e.rules = append(e.rules, matchedRule{compiledRule: rule, label: label, amount: amount})
	e.standings = append(e.standings, Standing{Rule: &rule.Rule, Label: label, Window: rule.Window, Limit: limit, Refuses: exceedsLimit})
}

// writeDecision allows or refuses the request according to the standings.
func (e *evaluation) writeDecision(d *Decision) {
	d.At, d.Delay, d.Replayed, d.Rules = e.at, e.delay, e.replayed, e.standings
	if allRules := kernel.CounterSet(1)<<len(e.rules) - 1; e.answered&^e.shadows != allRules {
		e.filterStandings(d)
	}
	binding := d.Binding()
	d.Allowed = binding == nil || !binding.Refuses
	if d.Allowed {
		return
	}
	d.Delay, d.RetryAfter = 0, binding.RetryAfter
	d.WouldRefuse, d.RefusingShadows = nil, d.RefusingShadows[:0]
	switch {
	case binding.Rule == &balanceRule.Rule:
		d.Reason, d.BalanceNotSet = BalanceExhausted, !e.balanceState().IsSet()
	case binding.neverAllows():
		d.Reason = CostExceedsLimit
	case binding.Rule.isQuota():
		d.Reason = QuotaExceeded
	default:
		d.Reason = RateLimited
	}
}

// filterStandings removes the unanswered rules and the shadow rules from d.Rules, in
// place. It lists the shadow rules that would refuse separately.
func (e *evaluation) filterStandings(d *Decision) {
	var bindingShadow Standing
	d.Rules = e.standings[:0]
	for i, standing := range e.standings {
		switch {
		case !e.answered.Has(i):
		case !e.shadows.Has(i):
			d.Rules = append(d.Rules, standing)
		case standing.Refuses:
			d.RefusingShadows = append(d.RefusingShadows, standing.Rule)
			if standing.bindsBefore(&bindingShadow) {
				bindingShadow = standing
			}
		}
	}
	d.WouldRefuse = bindingShadow.Rule
}
