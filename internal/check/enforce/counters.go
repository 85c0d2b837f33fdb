package enforce

import (
	"context"
	"errors"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Standings reads a subject's counters for every rule, whatever its routes.
func (e *Enforcer) Standings(ctx context.Context, subject catalog.Subject, caller model.Caller) ([]wire.Standing, error) {
	found, err := e.Limiter.Standings(ctx, newRequest(subject, caller, e.Now()))
	standings := make([]wire.Standing, len(found))
	for i := range found {
		standings[i] = wire.StandingOf(&found[i])
	}
	return standings, e.toModelError(ctx, err)
}

// Set sets how much of a rule's limit a subject has used.
func (e *Enforcer) Set(ctx context.Context, subject catalog.Subject, caller model.Caller, rule string, used int64) error {
	request := newRequest(subject, caller, e.Now())
	if subject.Account() != nil { // A shadow quota may be set before enforcing it makes the plan billed.
		request.Meter = subject.Meter()
	}
	return e.toModelError(ctx, e.Limiter.Set(ctx, request, rule, used))
}

func (e *Enforcer) toModelError(ctx context.Context, err error) error {
	if invalid, ok := errors.AsType[*limiter.FieldError](err); ok {
		return model.Invalid(invalid.Field, invalid.Problem)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		e.logThrottled(&e.counterErrorLoggedAt, "cannot read or set counters", err)
	}
	return model.NewError(model.ErrUnavailable, "the counters cannot be reached; the server's log has the details")
}

// Trial describes a test check, apart from its subject.
type Trial struct {
	model.Caller
	Route string
	Cost  *int64
	Units map[string]int64
}

// Try decides a check without charging it or needing the key's secret, and also returns the check's
// cost. If a field is invalid, the answer is a 400 and the error is [model.Problems].
func (e *Enforcer) Try(ctx context.Context, subject catalog.Subject, trial Trial) (_ *wire.Answer, cost int64, _ error) {
	r, now := new(Result), e.Now()
	if key := subject.Key(); key != nil && key.Status(now) != model.KeyActive {
		r.Refuse(wire.KeyInvalid, "the key is "+string(key.Status(now)))
		return &r.Answer, 0, nil
	}
	r.request = newRequest(subject, trial.Caller, now)
	r.request.Route, r.request.Cost, r.request.Units, r.request.Peek = trial.Route, trial.Cost, trial.Units, true
	if invalid := e.decide(ctx, subject, r); invalid != nil {
		return &r.Answer, 0, model.Invalid(invalid.Field, invalid.Problem)
	}
	return &r.Answer, r.decision.Cost, nil
}
