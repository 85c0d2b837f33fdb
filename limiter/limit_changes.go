package limiter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// LimitChange is the Limit and Burst that a rule will have from a time on.
type LimitChange struct {
	Rule         string
	At           time.Time
	Limit, Burst int64
}

// plannedChange is a checked [LimitChange], as the rule's counter will be.
type plannedChange struct {
	at      time.Time
	counter kernel.Counter
}

// WithLimitChanges returns a copy of the plan whose refusals allow for changes that
// are known to be coming, such as the end of a temporary limit. Their RetryAfter is
// then the first time at which the request passes under the limits of that time.
// For a bucket or a log it is an estimate. If there is no such time, it stays as it is.
//
// The plan's limits do not change: switch plans when the time comes. The error is
// a [*FieldError].
func (p *Plan) WithLimitChanges(changes ...LimitChange) (*Plan, error) {
	plan := *p
	plan.rules, plan.hasChanges = slices.Clone(p.rules), p.hasChanges || len(changes) > 0
	for i, change := range changes {
		if err := plan.addChange(change); err != nil {
			return nil, fieldError(fmt.Sprintf("changes[%d].%s", i, err.Field), err.Problem)
		}
	}
	return &plan, nil
}

func (p *Plan) addChange(change LimitChange) *FieldError {
	i := slices.IndexFunc(p.rules, func(r plannedRule) bool { return strings.EqualFold(r.Name, change.Rule) })
	if i < 0 {
		return fieldError("rule", fmt.Sprintf("the plan has no rule named %q", change.Rule))
	}
	rule, changed := &p.rules[i], p.rules[i].Rule
	changed.Limit, changed.Burst = change.Limit, change.Burst
	if err := changed.validate(); err != nil {
		return err
	}
	rule.changes = append(slices.Clip(rule.changes), plannedChange{at: change.At, counter: counterOf(&changed)})
	slices.SortStableFunc(rule.changes, func(a, b plannedChange) int { return a.at.Compare(b.at) })
	return nil
}

// conclude is [Decision.conclude], after allowing for the plan's changes.
func (l *Limiter) conclude(r *Request, d *Decision) {
	if r.Plan.hasChanges && slices.ContainsFunc(d.Rules, func(s Standing) bool { return s.Refuses && !s.Rule.Shadow }) {
		forecast{Decision: d, now: l.now(), fleet: l.fleet.Load()}.reviseWaits()
	}
	d.conclude()
}

// forecast works out when a refused request will pass, if nothing else is spent.
type forecast struct {
	*Decision
	now   time.Time // by this machine's clock, by which the caller will switch plans
	fleet *fleet
}

// reviseWaits gives each rule that refuses its own wait, and the longest of them
// the wait for all the rules.
func (f forecast) reviseWaits() {
	wait, ever := f.waitForAll()
	if !ever {
		return
	}
	var longest *Standing
	for i := range f.Rules {
		if s := &f.Rules[i]; s.Refuses && !s.Rule.Shadow {
			s.RetryAfter, _ = f.waitFor(i, 0)
			s.ResetAfter = max(s.ResetAfter, s.RetryAfter)
			if longest == nil || s.RetryAfter > longest.RetryAfter {
				longest = s
			}
		}
	}
	longest.RetryAfter, longest.ResetAfter = wait, max(longest.ResetAfter, wait)
}

// waitForAll goes round until the rules agree, since one limit may fall while the
// request waits for another.
func (f forecast) waitForAll() (wait time.Duration, ever bool) {
	for {
		before := wait
		for i := range f.Rules {
			if f.Rules[i].Rule.Shadow {
				continue
			}
			if wait, ever = f.waitFor(i, wait); !ever {
				return 0, false
			}
		}
		if wait == before {
			return wait, true
		}
	}
}

// waitFor returns the shortest wait, of at least least, after which the i-th rule admits.
func (f forecast) waitFor(i int, least time.Duration) (_ time.Duration, ever bool) {
	wait, ever := f.Rules[i].RetryAfter, !f.Rules[i].neverAdmits()
	for _, change := range f.matches[i].changes {
		starts := max(change.at.Sub(f.now)+time.Millisecond-1, time.Millisecond).Truncate(time.Millisecond)
		if ever && max(wait, least) < starts {
			break
		}
		least = max(least, starts)
		wait, ever = f.waitUnder(i, change.counter)
	}
	return max(wait, least), ever
}

// waitUnder returns the wait that the i-th rule would name if it had another limit now.
func (f forecast) waitUnder(i int, changed kernel.Counter) (_ time.Duration, ever bool) {
	rule := &f.matches[i]
	changed.Amount, changed.Free = rule.amount, rule.free
	if changed.Need() > changed.Size() {
		return 0, false
	}
	p, n := f.partOf(i)
	if p == nil { // the store was not asked, or did not answer
		return 0, true
	}
	if p == &f.local && rule.isDivided(f.Failure != nil) {
		f.fleet.divide(&changed)
	}
	state := p.States[n]
	if changed.Admits(state, p.Now) {
		return 0, true
	}
	if changed.Kind == kernel.Logged && changed.Capacity < p.Counters[n].Capacity {
		state.Extra = state.Expires // the store said only when the amount fits the present limit
	}
	return milliseconds(changed.AdmitsAt(state) - f.At.UnixMilli()), true
}

// partOf returns the part that has a state for the i-th rule, if any, and its place there.
func (d *Decision) partOf(i int) (_ *part, counter int) {
	for _, p := range [...]*part{&d.local, &d.shared} {
		if n := slices.Index(p.rules, uint8(i)); n >= 0 && n < len(p.States) {
			return p, n
		}
	}
	return nil, 0
}
