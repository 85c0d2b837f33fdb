package limiter

import (
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// failureRetryAfter is the wait suggested when a store failure causes a refusal.
const failureRetryAfter = time.Second

// decideWithoutStore fills in the decision according to the rules' OnFailure.
func (l *Limiter) decideWithoutStore(r *Request, d *Decision, failure error) error {
	e := &d.scratch
	d.Failure = failure
	d.MayBeCharged = e.shared.Verb == kernel.Take && !errors.Is(failure, kernel.ErrNotApplied)
	switch {
	case e.exceedsLimit:
		return l.finish(r, d, &e.shared)
	case errors.Is(failure, ErrOverloaded): // Load alone must never make the limiter fail open.
		d.Reason = Overloaded
	case slices.ContainsFunc(e.rules, matchedRule.failsClosed):
		d.Reason = StoreUnavailable
	default:
		l.checkLocalOnly(r, d)
		return l.finish(r, d, &e.local)
	}
	d.At, d.Rules, d.RetryAfter = e.at, e.standings[:0], failureRetryAfter
	return nil
}

func (r matchedRule) failsClosed() bool { return r.OnFailure == FailClosed && !r.Shadow }

// checkLocalOnly enforces the rules that can be counted in memory. The others fail open.
func (l *Limiter) checkLocalOnly(r *Request, d *Decision) {
	e := &d.scratch
	op := &e.local
	op.reset(op.Verb)
	e.useFallbackCounters()
	for i, rule := range e.rules {
		if rule.Consistency != Exact || rule.OnFailure == FailLocal {
			e.addCounter(op, r, i)
		}
	}
	if e.needsMetadata(r) {
		e.addMetadata(op, r)
	}
	l.divideLimits(e, op, true)
	l.applyLocally(r, e, op)
	l.readLocalStates(e, op.WasCharged(), true)

	// The check is charged later only if that cannot count it twice. A check that was sent
	// may have been charged, and only an idempotency key lets the store tell.
	if op.WasCharged() && (!d.MayBeCharged || r.IdempotencyKey != "") {
		l.chargeLater(r, d)
	}
}

// useFallbackCounters gives a separate counter to each synced rule that an outage divides,
// because the rule's usual counter holds the whole fleet's total.
func (e *evaluation) useFallbackCounters() {
	for i, rule := range e.rules {
		if rule.Consistency == Synced && rule.OnFailure == FailLocal {
			fallback := *rule.compiledRule
			fallback.counter.ID = ^fallback.counter.ID
			e.rules[i].compiledRule = &fallback
		}
	}
}
