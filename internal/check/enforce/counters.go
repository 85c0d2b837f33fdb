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
	found, err := e.Limiter.Standings(ctx, requestFor(subject, caller, e.Now()))
	standings := make([]wire.Standing, len(found))
	for i := range found {
		standings[i] = wire.StandingOf(&found[i])
	}
	return standings, e.explainFailure(ctx, err)
}

// Set makes used what a subject has spent of a rule.
func (e *Enforcer) Set(ctx context.Context, subject catalog.Subject, caller model.Caller, rule string, used int64) error {
	return e.explainFailure(ctx, e.Limiter.Set(ctx, requestFor(subject, caller, e.Now()), rule, used))
}

func (e *Enforcer) explainFailure(ctx context.Context, err error) error {
	if malformed, ok := errors.AsType[*limiter.FieldError](err); ok {
		return model.Invalid(malformed.Field, malformed.Problem)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		e.warn(&e.warnedOfCounters, "cannot read or set counters", err)
	}
	return model.NewError(model.ErrUnavailable, "the counters cannot be reached; the server's log has the details")
}
