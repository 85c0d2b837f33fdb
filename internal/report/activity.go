package report

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Activity is what the page of a key or account shows.
type Activity struct {
	Subject
	History History
	Meters  Meters
}

// Activity returns a subject's live counters, and its history up to now.
func (r *Report) Activity(ctx context.Context, subject Subject, length time.Duration) (a Activity, err error) {
	a.Subject = subject
	if a.History, err = r.History(ctx, subject, r.Last(length)); err != nil {
		return a, err
	}
	a.Meters, err = r.Meters(ctx, subject)
	return a, err
}

// Meters are the rules in force for a subject.
type Meters struct {
	Rules []Meter
	// Degraded says that Redis failed, so no meter has a standing.
	Degraded bool
}

// Meter is a rule in force, and where a subject stands with it.
type Meter struct {
	Rule     model.Rule
	Sentence string
	// Standing is nil for a rule that counts each of the subject's keys, users or
	// addresses on its own.
	Standing *wire.Standing
	// Adjusted says that an override changes the plan's limit.
	Adjusted bool
}

// Meters reads a subject's live counters.
func (r *Report) Meters(ctx context.Context, subject Subject) (Meters, error) {
	standings, err := r.Standings(ctx, subject, model.Caller{})
	meters := Meters{Degraded: errors.Is(err, model.ErrUnavailable)}
	if err != nil && !meters.Degraded {
		return meters, err
	}
	plan := subject.Plan()
	for i, rule := range subject.found.Rules(r.Now()) {
		meter := Meter{Rule: rule, Sentence: plan.Sentence(&rule), Adjusted: i < len(plan.Rules) && plan.Rules[i].Limit != rule.Limit}
		if i < len(standings) && (rule.Per == limiter.PerAccount || (rule.Per == limiter.PerKey && subject.Key() != nil)) {
			meter.Standing = &standings[i]
		}
		meters.Rules = append(meters.Rules, meter)
	}
	return meters, nil
}
