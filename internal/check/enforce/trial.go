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
	Route  string
	Cost   *int64
	Units  map[string]int64
	Labels model.Labels
	Origin string
	// IsRecorded is set for a check from a sample. It has passed its key's networks and origins, but lacks the values.
	IsRecorded bool
}

// TrialOutcome is the result that a check would have.
type TrialOutcome struct {
	*wire.Answer
	Cost int64
	// IsExempt is set if the address is exempt from the rules per address.
	IsExempt bool
}

// Try decides a check without charging it or needing the key's secret. If a field is invalid, the
// answer is a 400 and the error is [model.Problems].
func (e *Enforcer) Try(ctx context.Context, subject catalog.Subject, trial Trial) (TrialOutcome, error) {
	r, now := new(Result), e.Now()
	outcome := TrialOutcome{Answer: &r.Answer}
	if key := subject.Key(); key != nil && key.Status(now) != model.KeyActive {
		r.Refuse(wire.KeyInvalid, "the key is "+string(key.Status(now)))
		return outcome, nil
	}
	isExempt, passes := e.checkAccess(subject, &access{route: trial.Route, origin: trial.Origin, ip: trial.IP, isRecorded: trial.IsRecorded, isPeek: true}, now, r)
	if !passes {
		return outcome, nil
	}
	r.request = newRequest(subject, trial.Caller, now)
	r.request.Route, r.request.Cost, r.request.Units = trial.Route, trial.Cost, trial.Units
	r.request.Peek, r.request.SkipPerIP = true, isExempt
	if err := r.addLabels(trial.Labels); err != nil {
		return outcome, err
	}
	if invalid := e.decide(ctx, subject, r); invalid != nil {
		return outcome, model.Invalid(invalid.Field, invalid.Problem)
	}
	outcome.Cost, outcome.IsExempt = r.decision.Cost, isExempt
	return outcome, nil
}
