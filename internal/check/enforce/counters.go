package enforce

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// maxConcurrentReads lets reads share a round trip to Redis while leaving room in it for checks.
const maxConcurrentReads = 32

// Standings reads a subject's counter for each rule, whatever its routes and labels. A rule with By is read
// for the value that the subject's key has, or else for the checks without that label.
func (e *Enforcer) Standings(ctx context.Context, subject catalog.Subject, caller model.Caller) ([]wire.Standing, error) {
	return e.readStandings(ctx, newRequest(subject, caller, e.Now()))
}

// StandingsByValue reads the rules with By for the given values of each label, as [catalog.Catalog.LabelValues]
// lists them. The result is ordered by label, then as the values are, and then by rule.
func (e *Enforcer) StandingsByValue(ctx context.Context, subject catalog.Subject, caller model.Caller, values map[string][]string) ([]wire.Standing, error) {
	var requests []limiter.Request
	for _, label := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[label] {
			request := newRequest(subject, caller, e.Now())
			request.Labels = map[string]string{label: value}
			requests = append(requests, request)
		}
	}
	var reads errgroup.Group
	reads.SetLimit(maxConcurrentReads)
	found := make([][]wire.Standing, len(requests))
	for i, request := range requests {
		reads.Go(func() (err error) {
			found[i], err = e.readStandings(ctx, request)
			return err
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(slices.Concat(found...), func(s wire.Standing) bool { return s.Label == "" }), err
}

// AllStandings returns [Enforcer.Standings], followed by those of the other values that the configuration names.
func (e *Enforcer) AllStandings(ctx context.Context, subject catalog.Subject, caller model.Caller) ([]wire.Standing, error) {
	standings, err := e.Standings(ctx, subject, caller)
	if err != nil {
		return nil, err
	}
	labelled, err := e.StandingsByValue(ctx, subject, caller, e.Catalog.LabelValues(subject, e.Now()))
	return append(standings, labelled...), err
}

// Standing reads one counter of a rule. The label is a value of the rule's By label, or "".
func (e *Enforcer) Standing(ctx context.Context, subject catalog.Subject, caller model.Caller, rule *model.Rule, label string) (wire.Standing, error) {
	standings, err := e.readStandings(ctx, e.counterRequest(subject, caller, rule, label))
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule.Name }); i >= 0 {
		return standings[i], nil
	}
	return wire.Standing{}, err
}

func (e *Enforcer) counterRequest(subject catalog.Subject, caller model.Caller, rule *model.Rule, label string) limiter.Request {
	request := newRequest(subject, caller, e.Now())
	if label != "" {
		request.Labels = map[string]string{rule.By: label}
	}
	return request
}

func (e *Enforcer) readStandings(ctx context.Context, request limiter.Request) ([]wire.Standing, error) {
	found, err := e.Limiter.Standings(ctx, request)
	standings := make([]wire.Standing, len(found))
	for i := range found {
		standings[i] = wire.StandingOf(&found[i])
	}
	return standings, e.toModelError(ctx, err)
}

// Set sets how much of a rule's limit a subject has used. The label is as in [Enforcer.Standing].
func (e *Enforcer) Set(ctx context.Context, subject catalog.Subject, caller model.Caller, rule *model.Rule, label string, used int64) error {
	request := e.counterRequest(subject, caller, rule, label)
	if subject.Account() != nil { // A shadow quota may be set before enforcing it makes the plan billed.
		request.Meter = subject.Meter()
	}
	return e.toModelError(ctx, e.Limiter.Set(ctx, request, rule.Name, used))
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
