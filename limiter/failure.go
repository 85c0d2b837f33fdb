package limiter

import (
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// failureRetry is the wait suggested when the store cannot say.
const failureRetry = time.Second

// degrade decides without the store, as the rules' OnFailure say.
func (l *Limiter) degrade(r *Request, d *Decision, failure error) error {
	d.Failure = failure
	switch {
	case d.oversized:
		l.conclude(r, d)
	case errors.Is(failure, ErrOverloaded): // load alone must never open the limiter
		d.Rules, d.Reason, d.RetryAfter = d.Rules[:0], Overloaded, failureRetry
	case slices.ContainsFunc(d.matches, failsClosed):
		d.Rules, d.Reason, d.RetryAfter = d.Rules[:0], StoreUnavailable, failureRetry
	default:
		return l.decideAlone(r, d)
	}
	return nil
}

func failsClosed(m match) bool {
	return m.OnFailure == FailClosed && !m.Shadow
}

// decideAlone enforces the rules that can be counted here, and opens the others.
func (l *Limiter) decideAlone(r *Request, d *Decision) error {
	p := &d.local
	p.reset(p.Verb)
	d.useStandIns()
	for i, rule := range d.matches {
		if rule.Consistency != Exact || rule.OnFailure == FailLocal {
			d.place(p, r, i)
		}
	}
	if d.hasTerms(r) {
		d.addTerms(p, r)
	}
	l.divide(d, p, true)
	l.applyLocally(r, d, p)
	d.Replayed = p.Verdict == kernel.Replayed
	l.deriveLocal(d, p.charged(), true)

	// Nothing may count twice. A check that was sent may have been charged, and so
	// may an earlier or later one under the same idempotency key.
	if p.charged() && errors.Is(d.Failure, kernel.ErrNotApplied) && r.IdempotencyKey == "" {
		l.oweQuotas(r, d, time.UnixMilli(p.Now))
	}
	l.conclude(r, d)
	return d.readTerms(p, r)
}

// useStandIns gives each synced rule that an outage divides a counter of its own,
// since its usual one holds the whole fleet's total.
func (d *Decision) useStandIns() {
	for i, rule := range d.matches {
		if rule.Consistency == Synced && rule.OnFailure == FailLocal {
			standIn := *rule.plannedRule
			standIn.counter.ID = ^standIn.counter.ID
			d.matches[i].plannedRule = &standIn
		}
	}
}

// oweQuotas notes what the check's quotas admitted, to charge when the store is back.
func (l *Limiter) oweQuotas(r *Request, d *Decision, now time.Time) {
	d.placeQuotas(&d.shared, r.Calendar, now)
	if d.local.Terms.ID != 0 {
		l.pledgeQuotas(r, d)
		return
	}
	l.owe(r, d, &d.shared, func(_ int, e *entry) bool {
		e.until = e.End
		return e.isQuota() && e.Amount > 0
	})
}
