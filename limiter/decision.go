package limiter

import (
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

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
	// rule, if nothing else is spent or changed. It is 0 for CostExceedsLimit.
	RetryAfter time.Duration
	// Failure is why the store gave no answer. The decision then follows each
	// rule's OnFailure, and Rules holds only those that could never admit it, or
	// else those that are counted locally.
	Failure error
	// Rules has a standing for each rule that matched, in the plan's order.
	Rules []Standing
	// Reservation is set if an allowed request reserved or took a slot.
	Reservation *Reservation
	// Replayed says that the request was allowed and charged before, under its
	// IdempotencyKey. It has no Delay, and the first's Reservation.
	Replayed bool

	takesSlots bool
	op         kernel.Op
	records    [identities]uint8 // for each identity, 1 + the index of its record in op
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
func waitsForSlot(s Standing) bool {
	return s.Refuses && s.Rule.Algorithm == Concurrency
}

func (s *Standing) shareLeft() float64 {
	return float64(s.Remaining) / float64(max(s.Used+s.Remaining, 1))
}

// begin empties the decision and keeps its memory.
func (d *Decision) begin(verb kernel.Verb) {
	d.op.Reset(verb, 0)
	*d = Decision{Rules: d.Rules[:0], op: d.op}
}

// markOversized refuses for good the rules whose amount exceeds their limit,
// and reports whether there are any.
func (d *Decision) markOversized() (found bool) {
	for i := range d.op.Counters {
		if counter := &d.op.Counters[i]; counter.Need() > counter.Size() {
			d.Rules[i].Refuses, found = true, true
		}
	}
	return found
}

// derive turns the store's answer into figures.
func (d *Decision) derive() {
	op := &d.op
	d.At = time.UnixMilli(op.Now)
	d.Replayed = op.Verdict == kernel.Replayed
	charged := op.Verb == kernel.Take && op.Verdict == kernel.Admitted
	for i := range op.Counters {
		counter, state, standing := &op.Counters[i], op.States[i], &d.Rules[i]
		d.Delay = max(d.Delay, milliseconds(counter.Delay(state, op.Now)))
		switch {
		case d.Replayed:
			d.Delay, standing.Refuses = 0, false
		case charged && counter.Amount > 0:
			state = counter.Charge(state)
		case op.Verdict == kernel.Refused && !standing.Refuses && !counter.Admits(state, op.Now):
			standing.Refuses, standing.RetryAfter = true, milliseconds(counter.AdmitsAt(state)-op.Now)
		}
		standing.Used = counter.Level(state, op.Now)
		standing.Remaining = counter.Remaining(state, op.Now)
		standing.ResetAfter = max(milliseconds(counter.ResetAt(state, op.Now)-op.Now), standing.RetryAfter)
	}
	d.conclude()
}

// conclude draws the verdict from the standings.
func (d *Decision) conclude() {
	binding := d.Binding()
	if d.Allowed = binding == nil || !binding.Refuses; d.Allowed {
		return
	}
	d.Delay, d.RetryAfter = 0, binding.RetryAfter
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
