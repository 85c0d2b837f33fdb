package limiter

import (
	"fmt"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// LimitChange is the Limit and Burst that a rule will have from a time on.
type LimitChange struct {
	Rule         string
	At           time.Time
	Limit, Burst int64
	// Label makes it a change for one of the values in the rule's Limits, and for no other.
	Label string
}

// compiledChange is a validated [LimitChange], with the counter that the rule will then have.
type compiledChange struct {
	at      time.Time
	label   string
	counter kernel.Counter
}

// WithLimitChanges returns a copy of the plan whose refusals take account of
// scheduled changes, such as the end of a temporary limit. Their RetryAfter is
// then the first time at which the request is allowed under the limits of that time.
// For a bucket or a log it is an estimate. If there is no such time, it is not adjusted.
//
// The plan's limits do not change: switch plans when the time comes. The error is
// a [*FieldError].
func (p *Plan) WithLimitChanges(changes ...LimitChange) (*Plan, error) {
	plan := *p
	plan.rules = slices.Clone(p.rules)
	plan.hasChanges = p.hasChanges || len(changes) > 0
	for i, change := range changes {
		if err := plan.addChange(change); err != nil {
			return nil, fieldError(fmt.Sprintf("changes[%d].%s", i, err.Field), err.Problem)
		}
	}
	return &plan, nil
}

func (p *Plan) addChange(change LimitChange) *FieldError {
	rule, err := p.findRule(change.Rule)
	if err != nil {
		return err
	}
	changed := rule.Rule
	changed.Limit, changed.Burst = change.Limit, change.Burst
	if err := changed.validate(); err != nil {
		return err
	}
	rule.changes = append(slices.Clip(rule.changes), compiledChange{at: change.At, label: change.Label, counter: newCounter(&changed)})
	slices.SortStableFunc(rule.changes, func(a, b compiledChange) int { return a.at.Compare(b.at) })
	return nil
}

// forecast works out when a refused request will be allowed, if nothing else is spent.
type forecast struct {
	*evaluation
	now         time.Time // by this machine's clock, which the caller uses to switch plans
	fleet       *fleet
	storeFailed bool
}

// adjustWaits recomputes each refusing rule's wait under the plan's limit changes. The
// rule with the longest wait gets the wait after which all rules allow the request.
func (l *Limiter) adjustWaits(e *evaluation, storeFailed bool) {
	refuses := func(s Standing) bool { return s.Refuses && !s.Rule.Shadow }
	if !slices.ContainsFunc(e.standings, refuses) {
		return
	}
	f := forecast{evaluation: e, now: l.now(), fleet: l.fleet.Load(), storeFailed: storeFailed}
	wait, possible := f.waitForAll()
	if !possible {
		return
	}
	var longest *Standing
	for i := range e.standings {
		if s := &e.standings[i]; refuses(*s) {
			s.RetryAfter, _ = f.waitForRule(i, 0)
			s.ResetAfter = max(s.ResetAfter, s.RetryAfter)
			if longest == nil || s.RetryAfter > longest.RetryAfter {
				longest = s
			}
		}
	}
	longest.RetryAfter = wait
	longest.ResetAfter = max(longest.ResetAfter, wait)
}

// waitForAll repeats until the wait stops growing, because one limit may be lowered
// while the request waits for another.
func (f forecast) waitForAll() (wait time.Duration, possible bool) {
	for {
		before := wait
		for i, rule := range f.rules {
			if rule.Shadow {
				continue
			}
			wait, possible = f.waitForRule(i, wait)
			if !possible {
				return 0, false
			}
		}
		if wait == before {
			return wait, true
		}
	}
}

// waitForRule returns the shortest wait of at least minWait after which the i-th rule allows the request.
func (f forecast) waitForRule(i int, minWait time.Duration) (_ time.Duration, possible bool) {
	wait, possible := f.standings[i].RetryAfter, !f.standings[i].neverAllows()
	label := f.rules[i].label
	if _, listed := f.rules[i].Limits[label]; !listed {
		label = ""
	}
	for _, change := range f.rules[i].changes {
		if change.label != label {
			continue
		}
		startsIn := max(change.at.Sub(f.now)+time.Millisecond-1, time.Millisecond).Truncate(time.Millisecond)
		if possible && max(wait, minWait) < startsIn {
			break
		}
		minWait = max(minWait, startsIn)
		wait, possible = f.waitWithLimit(i, change.counter)
	}
	return max(wait, minWait), possible
}

// waitWithLimit returns the i-th rule's wait if the changed limit already applied.
func (f forecast) waitWithLimit(i int, changed kernel.Counter) (_ time.Duration, possible bool) {
	rule := &f.rules[i]
	changed.Amount, changed.Free = rule.amount, rule.free
	if changed.Required() > changed.MaxAmount() {
		return 0, false
	}
	op, n := f.findState(i)
	if op == nil { // The store was not asked, or did not answer.
		return 0, true
	}
	if op == &f.local && rule.isDivided(f.storeFailed) {
		f.fleet.divide(&changed)
	}
	state := op.States[n]
	if changed.Allows(state, op.Now) {
		return 0, true
	}
	if changed.Kind == kernel.SlidingLog && changed.Capacity < op.Counters[n].Capacity {
		state = state.WithFitAtExpiry() // The store only said when the amount fits the current limit.
	}
	return milliseconds(changed.AllowsAt(state) - f.at.UnixMilli()), true
}

// findState returns the operation that has a state for the i-th rule, or nil, and the state's index.
func (e *evaluation) findState(i int) (_ *operation, index int) {
	for _, op := range [...]*operation{&e.local, &e.shared} {
		if n := slices.Index(op.ruleIndexes, uint8(i)); n >= 0 && n < len(op.States) {
			return op, n
		}
	}
	return nil, 0
}
