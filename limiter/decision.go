package limiter

import "time"

// Reason is why a request was refused.
type Reason string

// The reasons.
const (
	RateLimited      Reason = "rate_limited"
	QuotaExceeded    Reason = "quota_exceeded"     // The binding rule is a quota.
	CostExceedsLimit Reason = "cost_exceeds_limit" // Waiting cannot help.
	BalanceExhausted Reason = "balance_exhausted"  // Only a credit or a refund can help.
	StoreUnavailable Reason = "store_unavailable"  // The store failed, and a rule fails closed.
	Overloaded       Reason = "overloaded"         // The store answers, but its queue is full.
)

// Decision is the answer to a [Request].
type Decision struct {
	Allowed bool
	Reason  Reason
	// Cost is what the request costs, whether or not it was charged.
	Cost int64
	// Spend is its price, whether or not it was charged. Priced says that the plan has prices.
	Spend  int64
	Priced bool
	// BalanceNotSet says that the Reason is BalanceExhausted because the store has no balance for the
	// account. If the account has had credits, the store has lost it: see [Limiter.SetBalances].
	BalanceNotSet bool
	// At is the time of the decision, by the store's clock. Every duration in
	// the decision counts from it.
	At time.Time
	// Delay is how long an allowed request must wait before it goes ahead.
	Delay time.Duration
	// RetryAfter is the shortest wait after which every rule allows the same request.
	// It assumes that nothing else is spent, and that no limit changes except as given
	// to [Plan.WithLimitChanges]. It is 0 for CostExceedsLimit and BalanceExhausted.
	RetryAfter time.Duration
	// Failure is why the store gave no answer. The decision then follows each rule's
	// OnFailure. Rules holds the rules whose limit the request exceeds, if there are
	// any, and otherwise the rules that were counted locally.
	Failure error
	// MayBeCharged says that the store gave no answer to a request that was sent, and so may have charged it.
	MayBeCharged bool
	// Rules has a standing for each rule that matched, in the plan's order, and then for the balance.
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
	// IdempotencyKey. It has no Delay, and the original check's Reservation.
	Replayed bool
	// Metered is what an allowed request adds to its [Meter]. Unconfirmed says that the store
	// has not confirmed that. The amounts are then added later, if that cannot count them twice.
	Metered     []MeterAmount
	Unconfirmed bool

	// scratch is working memory, which [Limiter.CheckInto] reuses from check to check.
	scratch evaluation
}

// Standing is where a subject stands with one rule, after the decision.
type Standing struct {
	// Rule belongs to the plan and must not be changed.
	Rule *Rule
	// Label is the value of the rule's By label that the standing is for, or "".
	Label string
	// Window is the rule's window, or the length of a quota's current period.
	Window time.Duration
	// Limit is the most that can pass at once: the rule's, or a bucket's Burst.
	Limit int64
	// Used exceeds Limit when the limit was lowered or a leaky bucket queues.
	Used      int64
	Remaining int64
	// ResetAfter is when the window ends or the log or bucket is fully available again.
	// It is never less than RetryAfter. Concurrency slots have no such time.
	ResetAfter time.Duration
	// Refuses says that this rule does not allow the request. RetryAfter is when it
	// will, or 0 if it never will. For Concurrency, RetryAfter is a hint of one second.
	Refuses    bool
	RetryAfter time.Duration
}

// Binding returns the most restrictive rule. That is the refusing rule with the
// longest wait or, if none refuses, the rule with the smallest share left. It
// returns nil when Rules is empty.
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
	case s.neverAllows() != other.neverAllows():
		return s.neverAllows()
	case s.RetryAfter != other.RetryAfter:
		return s.RetryAfter > other.RetryAfter
	case !s.Refuses && s.shareLeft() != other.shareLeft():
		return s.shareLeft() < other.shareLeft()
	}
	return s.Window > other.Window
}

func (s *Standing) neverAllows() bool {
	return s.Refuses && s.RetryAfter == 0
}

func (s *Standing) shareLeft() float64 {
	return float64(s.Remaining) / float64(max(s.Used+s.Remaining, 1))
}
