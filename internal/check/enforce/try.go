package enforce

import (
	"context"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// Trial is a check to try, but for its subject.
type Trial struct {
	model.Caller
	Route string
	Cost  *int64
	Units map[string]int64
}

// Try peeks for a subject whose secret the asker does not have. It also returns
// what the check would cost.
func (e *Enforcer) Try(ctx context.Context, subject catalog.Subject, trial Trial) (_ *wire.Answer, cost int64) {
	r, now := new(Result), e.Now()
	if key := subject.Key(); key != nil && key.Status(now) != model.KeyActive {
		r.Refuse(wire.KeyInvalid, "the key is "+string(key.Status(now)))
		return &r.Answer, 0
	}
	r.request = requestFor(subject, trial.Caller, now)
	r.request.Route, r.request.Cost, r.request.Units, r.request.Peek = trial.Route, trial.Cost, trial.Units, true
	e.decide(ctx, subject, r)
	return &r.Answer, r.decision.Cost
}
