package enforce

import (
	"context"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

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
	e.decide(ctx, subject, r)
	if r.invalid != nil {
		return &r.Answer, 0, model.Invalid(r.invalid.Field, r.invalid.Problem)
	}
	return &r.Answer, r.decision.Cost, nil
}
