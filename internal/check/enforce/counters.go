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
	return e.toModelError(ctx, e.Limiter.Set(ctx, newRequest(subject, caller, e.Now()), rule, used))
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
