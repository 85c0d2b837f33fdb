package limiter

import "time"

// Reason is why a request was refused.
type Reason string

// The reasons.
const (
	RateLimited      Reason = "rate_limited"
	QuotaExceeded    Reason = "quota_exceeded"     // the rule that binds is a quota
	CostExceedsLimit Reason = "cost_exceeds_limit" // waiting cannot help
	StoreUnavailable Reason = "store_unavailable"  // and a rule fails closed
	Overloaded       Reason = "overloaded"         // the store answers, but its queue is full
)

// Decision is the answer to a [Request].
type Decision struct {
	Allowed bool
	Reason  Reason
	// Cost is what the request costs, whether or not it was charged.
	Cost int64
	// At is the time of the decision, by the store's clock. Every duration in
	// the decision counts from it.
	At time.Time
	// Delay is how long an allowed request must wait before it goes ahead.
	Delay time.Duration
	// RetryAfter is the earliest time at which the same request passes every
	// rule, if nothing else is spent or changed, but for [Plan.WithLimitChanges].
	// It is 0 for CostExceedsLimit.
	RetryAfter time.Duration
	// Failure is why the store gave no answer. The decision then follows each
	// rule's OnFailure, and Rules holds only those that could never admit it, or
	// else those that can be counted locally.
	Failure error
	// Rules has a standing for each rule that matched, in the plan's order.
	// When a local rule refuses, the store is not asked about the others.
	Rules []Standing
	// WouldRefuse is the shadow rule that would have refused an allowed request.
	WouldRefuse *Rule
	// RefusingShadows lists every shadow rule that would have refused it, in the
	// plan's order. WouldRefuse is the one of them that would bind.
	RefusingShadows []*Rule
	// Reservation is set if an allowed request reserved or took a slot.
	Reservation *Reservation
	// Replayed says that the request was allowed and charged before, under its
	// IdempotencyKey. It has no Delay, and the first's Reservation.
	Replayed bool

	work
}

// work is what a decision needs only while it is being made.
type work struct {
	matches []match // beside Rules
	// shared is for the store, and local for the limiter's own memory.
	shared, local part
	// known and shadows have a bit for each of Rules: it has figures; it is a shadow.
	known, shadows uint64
	takesSlots     bool
	hasQuota       bool
	oversized      bool // a rule that is enforced can never admit its amount
}

type match struct {
	*plannedRule
	amount int64
	free   bool // the rule counts cost, and the plan prices the route at 0
}

// Standing is where a subject stands with one rule, after the decision.
type Standing struct {
	// Rule belongs to the plan and must not be changed.
	Rule *Rule
	// Window is the rule's window, or the length of a quota's current period.
	Window time.Duration
	// Limit is the most that can pass at once: the rule's, or a bucket's Burst.
	Limit int64
	// Used passes Limit when the limit was lowered or a leaky bucket queues.
	Used      int64
	Remaining int64
	// ResetAfter is when the window ends or the log or bucket is whole again,
	// and never before RetryAfter. Slots have no such time.
	ResetAfter time.Duration
	// Refuses says that this rule does not admit the request. RetryAfter is when
	// it will, or 0 if never; for Concurrency, a hint of one second.
	Refuses    bool
	RetryAfter time.Duration
}

// Binding returns the rule that binds: of those that refuse, the one with the
// longest wait; otherwise the one with the smallest share left. It returns nil
// when Rules is empty.
func (d *Decision) Binding() *Standing {
	var binding *Standing
	for i := range d.Rules {
		if binding == nil || d.Rules[i].bindsBefore(binding) {
			binding = &d.Rules[i]
		}
	}
	return binding
}

func (s *Standing) bindsBefore(other *Standing) bool {
	switch {
	case s.Refuses != other.Refuses:
		return s.Refuses
	case s.neverAdmits() != other.neverAdmits():
		return s.neverAdmits()
	case s.RetryAfter != other.RetryAfter:
		return s.RetryAfter > other.RetryAfter
	case !s.Refuses && s.shareLeft() != other.shareLeft():
		return s.shareLeft() < other.shareLeft()
	}
	return s.Window > other.Window
}

func (s *Standing) neverAdmits() bool {
	return s.Refuses && s.RetryAfter == 0
}

// waitsForSlot says that the refusal may end at any moment.
func (s *Standing) waitsForSlot() bool {
	return s.Refuses && s.Rule.Algorithm == Concurrency
}

func (s *Standing) shareLeft() float64 {
	return float64(s.Remaining) / float64(max(s.Used+s.Remaining, 1))
}

// begin empties the decision and keeps its memory.
func (d *Decision) begin() {
	d.Allowed, d.Reason, d.Cost, d.Delay, d.RetryAfter, d.Failure = false, "", 0, 0, 0, nil
	d.Rules, d.WouldRefuse, d.Reservation, d.Replayed = d.Rules[:0], nil, nil, false
	d.RefusingShadows = d.RefusingShadows[:0]
	d.matches, d.known, d.shadows, d.takesSlots, d.hasQuota, d.oversized = d.matches[:0], 0, 0, false, false, false
}

// add includes a rule. If the amount exceeds its limit, it refuses for good.
func (d *Decision) add(rule *plannedRule, amount int64) {
	bit, size := uint64(1)<<len(d.Rules), rule.counter.Size()
	oversized := max(amount, 1) > size
	if rule.Shadow {
		d.shadows |= bit
	} else if oversized {
		d.known, d.oversized = d.known|bit, true
	}
	d.takesSlots = d.takesSlots || rule.Algorithm == Concurrency
	d.hasQuota = d.hasQuota || rule.Period != ""
	d.matches = append(d.matches, match{plannedRule: rule, amount: amount})
	d.Rules = append(d.Rules, Standing{Rule: &rule.Rule, Window: rule.Window, Limit: size, Refuses: oversized})
}

// hideRules drops the shadow rules and those without figures, and notes the
// shadow rules that refuse.
func (d *Decision) hideRules() {
	var shadow Standing
	shown := d.Rules[:0]
	for i, standing := range d.Rules {
		switch bit := uint64(1) << i; {
		case d.known&bit == 0:
		case d.shadows&bit == 0:
			shown = append(shown, standing)
		case standing.Refuses:
			d.RefusingShadows = append(d.RefusingShadows, standing.Rule)
			if standing.bindsBefore(&shadow) {
				shadow = standing
			}
		}
	}
	d.Rules, d.WouldRefuse = shown, shadow.Rule
}

// conclude draws the verdict from the standings.
func (d *Decision) conclude() {
	if d.known&^d.shadows != 1<<len(d.Rules)-1 {
		d.hideRules()
	}
	binding := d.Binding()
	if d.Allowed = binding == nil || !binding.Refuses; d.Allowed {
		return
	}
	d.Delay, d.RetryAfter = 0, binding.RetryAfter
	d.WouldRefuse, d.RefusingShadows = nil, d.RefusingShadows[:0]
	switch {
	case binding.neverAdmits():
		d.Reason = CostExceedsLimit
	case binding.Rule.Period != "":
		d.Reason = QuotaExceeded
	default:
		d.Reason = RateLimited
	}
}

func milliseconds(n int64) time.Duration {
	return time.Duration(n) * time.Millisecond
}
