package control

import (
	"context"
	"iter"
	"net/netip"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

const (
	versionsPerRead = 100
	// maxPropagationDelay is an upper bound on how long any instance enforces a replaced version.
	maxPropagationDelay = 5 * time.Second
)

// sampleCallers has one example subject for each of the limiter's schemes for naming counters.
var sampleCallers = []struct {
	callers model.Callers
	subject limiter.Subject
}{
	{model.WithAccount, limiter.Subject{Account: "account", Key: "key", User: "user", IP: netip.IPv6Loopback()}},
	{model.WithoutAccount, limiter.Subject{User: "user", IP: netip.IPv6Loopback()}},
}

// locatedCounter is a rule's counter for one of the sampleCallers.
type locatedCounter struct {
	limiter.Location
	rule    *model.Rule
	callers model.Callers
	// withoutLabel is the rule's By label, if this is the counter that the checks without it share.
	withoutLabel string
}

// locateCounters returns where the limiter stores a version's counters, if it is enforceable.
func (cs *changeSet) locateCounters(version *model.PlanVersion) (counters []locatedCounter, enforceable bool) {
	compiled, err := version.Compile(nil, nil)
	compiledWithoutBy, withoutByErr := withoutBy(version.Plan).Compile(nil, nil)
	if err != nil || withoutByErr != nil || version.DecodeError != nil {
		return nil, false
	}
	for _, sample := range sampleCallers {
		unlabelled := cs.enforcer.Limiter.Locate(compiledWithoutBy, sample.subject)
		for i, location := range cs.enforcer.Limiter.Locate(compiled, sample.subject) {
			rule := &version.Rules[i]
			counters = append(counters, locatedCounter{Location: location, rule: rule, callers: sample.callers})
			if rule.By != "" {
				counters = append(counters, locatedCounter{Location: unlabelled[i], rule: rule, callers: sample.callers, withoutLabel: rule.By})
			}
		}
	}
	return counters, true
}

// withoutBy returns the plan as it counts checks that have no labels.
func withoutBy(plan model.Plan) *model.Plan {
	plan.Rules = slices.Clone(plan.Rules)
	for i := range plan.Rules {
		plan.Rules[i].By, plan.Rules[i].Limits = "", nil
	}
	return &plan
}

// counterEffects determines what a saved version does to each counter, by finding the latest earlier
// version that charged the same counter.
func (cs *changeSet) counterEffects(ctx context.Context, saved *model.PlanVersion) ([]model.CounterEffect, error) {
	counters, _ := cs.locateCounters(saved)
	effects := make([]model.CounterEffect, len(counters))
	for i, counter := range counters {
		effects[i] = model.CounterEffect{Rule: counter.rule.Name, Callers: counter.callers, Result: model.CounterReset, WithoutLabel: counter.withoutLabel}
		effects[i].Delayed = counter.Shared && counter.Local
	}
	var age time.Duration // age is the time since the version being examined was replaced.
	mayResume := func(i int) bool {
		return effects[i].Result == model.CounterReset && age-maxPropagationDelay < counters[i].Lifetime
	}
	wasCurrent := true // The first enforceable version is the one that this write replaces.
	for version, err := range cs.earlierVersions(ctx, saved.Name) {
		if err != nil {
			return nil, err
		}
		earlier, enforceable := cs.locateCounters(&version)
		if !enforceable { // Instances kept enforcing the version before this one.
			continue
		}
		searching := false
		for i := range counters {
			if mayResume(i) {
				markInherited(&effects[i], counters[i], earlier, version.Version, wasCurrent)
			}
			searching = searching || mayResume(i)
		}
		if !searching {
			break
		}
		age = cs.now.Sub(version.SavedAt)
		wasCurrent = false
	}
	return withoutRedundant(combineCallers(effects)), nil
}

// markInherited updates effect if the counter continues from a counter of the given earlier version.
func markInherited(effect *model.CounterEffect, counter locatedCounter, earlier []locatedCounter, version int64, wasCurrent bool) {
	for _, source := range earlier {
		if !counter.Reads(source.Location) {
			continue
		}
		// When a rule goes from synced to divided, each instance keeps only the count that it last saw.
		if wasCurrent && counter.Shared == source.Shared {
			effect.Result, effect.Delayed = model.CounterKept, effect.Delayed && !source.Local
		} else {
			effect.Result, effect.Version = model.CounterResumed, version
		}
		if source.withoutLabel != counter.withoutLabel {
			effect.CountedWithoutLabel = source.withoutLabel
		}
		if source.rule.Counts != counter.rule.Counts {
			effect.Counted = source.rule.Counts
		}
	}
}

// earlierVersions yields the versions before the one that was just saved, newest first.
func (cs *changeSet) earlierVersions(ctx context.Context, plan string) iter.Seq2[model.PlanVersion, error] {
	return func(yield func(model.PlanVersion, error) bool) {
		for page := (model.ListParams{Offset: 1, Limit: versionsPerRead}); ; page.Offset += page.Limit {
			versions, err := cs.tx.PlanVersions(ctx, plan, page)
			if err != nil {
				yield(model.PlanVersion{}, err)
				return
			}
			for _, version := range versions {
				if !yield(version, nil) {
					return
				}
			}
			if len(versions) < page.Limit {
				return
			}
		}
	}
}

// combineCallers merges a counter's two effects into one if they are the same. The input has the effects
// for callers with an account first, followed by those for callers without one.
func combineCallers(effects []model.CounterEffect) (combined []model.CounterEffect) {
	counters := len(effects) / len(sampleCallers)
	for i := range counters {
		with, without := effects[i], effects[counters+i]
		with.Callers, without.Callers = model.AllCallers, model.AllCallers
		if with == without {
			combined = append(combined, with)
		} else {
			combined = append(combined, effects[i], effects[counters+i])
		}
	}
	return combined
}

// withoutRedundant drops an effect on the checks without a label if the checks with that label are
// affected in the same way.
func withoutRedundant(effects []model.CounterEffect) []model.CounterEffect {
	return slices.DeleteFunc(slices.Clone(effects), func(effect model.CounterEffect) bool {
		onValues := effect
		onValues.WithoutLabel = ""
		return effect != onValues && slices.Contains(effects, onValues)
	})
}
