package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Meters are the rules in force for a subject.
type Meters struct {
	Rules []Meter
	// Shadows are kept apart, since customers must not see them.
	Shadows []Meter
	// SpentBudgets has a meter for each of an account's keys that has none of its budget left.
	SpentBudgets []Meter
	// KeysChecked is how many of an account's active keys were looked at. With
	// MoreKeys it has others, of which the meters know nothing.
	KeysChecked int
	MoreKeys    bool
	// Degraded says that Redis failed, so no meter has a standing.
	Degraded bool
}

// Meter is a rule in force, and where a subject stands with it.
type Meter struct {
	Rule     model.Rule
	Sentence string
	// Standing is nil for a rule that counts each user or address on its own.
	Standing *wire.Standing
	// Key is whose standing it is, for a rule per key. For an account, that is
	// the key which has used the most.
	Key string
	// BlockedKeys are the keys that have nothing left of a rule per key.
	BlockedKeys []string
	// Adjusted says that an override changes the plan's limit.
	Adjusted bool
}

// NearLimit reports whether four fifths or more are used.
func (m Meter) NearLimit() bool {
	return m.Standing != nil && m.Standing.Used*5 >= m.Standing.Limit*4
}

// Forecast is where a quota is heading, at the average pace of its period.
type Forecast struct {
	ResetsAt time.Time
	// Used is how much will have been by then, if the limit allowed it.
	Used int64
	// RunsOutAt is zero if the quota lasts.
	RunsOutAt time.Time
}

// Forecast returns none early in a period, when a pace says little.
func (m Meter) Forecast(now time.Time) (f Forecast, known bool) {
	s := m.Standing
	if s == nil || !m.Rule.IsQuota() || s.Used == 0 || s.Remaining == 0 {
		return f, false
	}
	left := time.Duration(s.ResetAfter) * time.Millisecond
	elapsed := s.Window - left
	if elapsed < s.Window/50 {
		return f, false
	}
	perSecond := float64(s.Used) / elapsed.Seconds()
	f = Forecast{ResetsAt: now.Add(left), Used: s.Used + int64(perSecond*left.Seconds())}
	if lasts := float64(s.Remaining) / perSecond; lasts < left.Seconds() {
		f.RunsOutAt = now.Add(time.Duration(lasts * float64(time.Second)))
	}
	return f, true
}

// metersOf returns a meter for each rule in force, with its standing if that is given.
func metersOf(subject Subject, now time.Time, standings []wire.Standing) (meters []Meter) {
	plan := subject.Plan()
	for i, rule := range subject.found.Rules(now) {
		adjusted := i < len(plan.Rules) && plan.Rules[i].Limit != rule.Limit
		meters = append(meters, Meter{Rule: rule, Sentence: describe.Rule(plan, &rule), Standing: standingOf(standings, rule.Name), Adjusted: adjusted})
	}
	return meters
}

// meters reads a subject's live counters. For an account it takes the keys that its
// page lists, and reads the counters of its keys too.
func (r *Report) meters(ctx context.Context, subject Subject, listed List[KeySummary]) (Meters, error) {
	keys, err := r.keysToCheck(ctx, subject, listed)
	if err != nil {
		return Meters{}, err
	}
	meters := Meters{KeysChecked: len(keys), MoreKeys: listed.NextOffset != 0}
	for _, meter := range metersOf(subject, r.Now(), nil) {
		if meter.Rule.InShadow() {
			meters.Shadows = append(meters.Shadows, meter)
		} else {
			meters.Rules = append(meters.Rules, meter)
		}
	}
	if !slices.ContainsFunc(subject.Plan().Rules, func(rule model.Rule) bool { return rule.Per == limiter.PerKey }) {
		keys = slices.DeleteFunc(keys, func(key Subject) bool { return key.Key().Budget == nil })
	}

	holders := append([]Subject{subject}, keys...)
	standings, err := r.standingsOfAll(ctx, holders)
	if err != nil {
		meters.Degraded = true
		if errors.Is(err, model.ErrUnavailable) {
			err = nil
		}
		return meters, err
	}
	for i, holder := range holders {
		show(meters.Rules, holder, standings[i])
		show(meters.Shadows, holder, standings[i])
		if budget := standingOf(standings[i], model.BudgetRule); subject.Key() == nil && budget != nil && budget.Remaining == 0 {
			rule := holder.EffectivePlan(r.Now()).Rule(model.BudgetRule)
			meters.SpentBudgets = append(meters.SpentBudgets, Meter{Rule: *rule, Standing: budget, Key: holder.Key().Name})
		}
	}
	return meters, nil
}

// standingsOfAll asks side by side, so that the questions share a call to Redis.
func (r *Report) standingsOfAll(ctx context.Context, subjects []Subject) ([][]wire.Standing, error) {
	var asking errgroup.Group
	standings := make([][]wire.Standing, len(subjects))
	for i, subject := range subjects {
		asking.Go(func() (err error) {
			standings[i], err = r.Enforcer.Standings(ctx, subject.found, model.Caller{})
			return err
		})
	}
	err := asking.Wait()
	return standings, err
}

// show gives each meter the holder's standing, unless it has a fuller one.
func show(meters []Meter, holder Subject, standings []wire.Standing) {
	for i := range meters {
		meter := &meters[i]
		switch standing := standingOf(standings, meter.Rule.Name); {
		case standing == nil: // the plan changed meanwhile
		case meter.Rule.Per == limiter.PerAccount && meter.isBelow(standing):
			meter.Standing = standing
		case meter.Rule.Per == limiter.PerKey && holder.Key() != nil:
			if standing.Remaining == 0 {
				meter.BlockedKeys = append(meter.BlockedKeys, holder.Key().Name)
			}
			if meter.isBelow(standing) {
				meter.Standing, meter.Key = standing, holder.Key().Name
			}
		}
	}
}

func (m Meter) isBelow(standing *wire.Standing) bool {
	return m.Standing == nil || m.Standing.Used < standing.Used
}

func standingOf(standings []wire.Standing, rule string) *wire.Standing {
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return &standings[i]
	}
	return nil
}
