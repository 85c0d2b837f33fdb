package limiter

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// failureRetry is the wait suggested when the store cannot say.
	failureRetry = time.Second
	// localCapacity bounds the records that a limiter keeps without its store.
	localCapacity = 100_000
)

// degrade decides without the store, as the rules' OnFailure say.
func (l *Limiter) degrade(ctx context.Context, request *Request, d *Decision, failure error) error {
	d.Failure = failure
	switch {
	case slices.ContainsFunc(d.Rules, isOversized):
		d.keepRules(isOversized)
		d.Reason = CostExceedsLimit
	case errors.Is(failure, ErrOverloaded): // load alone must never open the limiter
		d.Rules, d.Reason, d.RetryAfter = d.Rules[:0], Overloaded, failureRetry
	case slices.ContainsFunc(d.Rules, fails(FailClosed)):
		d.Rules, d.Reason, d.RetryAfter = d.Rules[:0], StoreUnavailable, failureRetry
	default:
		d.keepRules(fails(FailLocal))
		if err := l.apply(ctx, l.local, request.Calendar, d, d.At); err != nil {
			return err
		}
		d.derive()
	}
	return nil
}

// isOversized relies on nothing else refusing before the store has answered.
func isOversized(s Standing) bool { return s.Refuses }

func fails(how OnFailure) func(Standing) bool {
	return func(s Standing) bool { return s.Rule.OnFailure == how }
}

// keepRules narrows the decision and its operation alike.
func (d *Decision) keepRules(keep func(Standing) bool) {
	kept := 0
	for i, standing := range d.Rules {
		if keep(standing) {
			d.Rules[kept], d.op.Counters[kept] = standing, d.op.Counters[i]
			kept++
		}
	}
	d.Rules, d.op.Counters = d.Rules[:kept], d.op.Counters[:kept]
}
