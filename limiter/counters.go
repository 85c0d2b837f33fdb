package limiter

import (
	"context"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Standings returns where the request's subject stands with every rule of the plan,
// including shadow rules and rules for other routes and labels. A rule with By is read for the
// request's value of that label. It charges nothing. A failing store is an error.
func (l *Limiter) Standings(ctx context.Context, request Request) ([]Standing, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	e := evaluation{at: l.now()}
	for i := range request.Plan.rules {
		e.addRule(&request.Plan.rules[i], request.Labels, 0)
	}
	l.buildOperations(&request, &e, kernel.Peek, false)
	if !e.local.isEmpty() {
		l.applyLocally(&request, &e, &e.local)
		l.readLocalStates(&e, false, false)
	}
	request.Peek = true
	if err := l.checkStore(ctx, &request, &e); err != nil {
		return nil, err
	}
	return e.standings, nil
}

// Set sets how much of the named rule the request's subject has used, under its Labels. A value of 0
// resets the counter, and is the only value that a Concurrency rule accepts. Other
// limiters may keep refusing from memory for 250 ms, or for a Synced rule until they
// next sync. A Divided rule has no shared counter to set.
func (l *Limiter) Set(ctx context.Context, request Request, rule string, used int64) error {
	if err := request.validate(); err != nil {
		return err
	}
	if err := validateAmount("used", used); err != nil {
		return err
	}
	target, err := request.Plan.findRule(rule)
	switch {
	case err != nil:
		return err
	case target.Algorithm == Concurrency && used != 0:
		return fieldError("used", "must be 0 for a concurrency rule, which frees every slot")
	case target.Consistency == Divided && l.remote != nil:
		return fieldError("rule", "is divided, so each instance has a counter of its own")
	}
	var e evaluation
	e.addRule(target, request.Labels, used)
	op := e.buildSharedOperation(&request, kernel.Set)
	if request.Meter != nil && target.meterFigure != "" {
		op.addMeterCharges(request.Account, []MeterAmount{{Figure: target.meterFigure, Amount: used}})
	}
	if err := l.applyUpdate(ctx, &request, &e); err != nil {
		return err
	}
	if target.Consistency == Synced && l.remote != nil {
		l.applyLocally(&request, &e, op)
	}
	return nil
}

// applyUpdate sends a Set, a Settle or an Extend to the store.
func (l *Limiter) applyUpdate(ctx context.Context, r *Request, e *evaluation) error {
	if l.refusals != nil {
		defer l.refusals.invalidate(&e.shared.Op)
	}
	now := l.now()
	e.setQuotaPeriods(&e.shared, r.Calendar, now)
	return l.apply(ctx, r, e, now)
}
