package catalog

import (
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// cachedPlan is a plan compiled with an account's overrides and a key's budget. It is compiled on
// first use, so that editing a plan costs nothing per account.
type cachedPlan struct {
	plan     *plan
	account  *account
	until    time.Time // when the next override expires, or zero
	compiled *limiter.Plan
}

func (p *plan) withOverrides(a *account, k *key, now time.Time) *limiter.Plan {
	cache, budgeted := &a.cached, k.ifBudgeted()
	switch {
	case budgeted != nil:
		cache = &k.full.cached
	case len(a.Overrides) == 0:
		return p.compiled
	}
	if c := cache.Load(); c != nil && c.plan == p && c.account == a && (c.until.IsZero() || now.Before(c.until)) {
		return c.compiled
	}
	overrides, until := model.ActiveOverrides(a.Overrides, now)
	// Neither call can fail: the plan has compiled before, and overrides stay within its bounds.
	compiled, _ := p.Compile(overrides, budgeted)
	if !until.IsZero() {
		compiled, _ = compiled.WithLimitChanges(limitChanges(&p.Plan, a.Overrides, now)...)
	}
	cache.Store(&cachedPlan{plan: p, account: a, until: until, compiled: compiled})
	return compiled
}

// limitChanges returns how the limits of a plan will change as overrides expire.
func limitChanges(plan *model.Plan, overrides []model.Override, now time.Time) (changes []limiter.LimitChange) {
	active, next := model.ActiveOverrides(overrides, now)
	current := plan.RulesFor(active, nil)
	for before := current; !next.IsZero(); {
		at := next
		active, next = model.ActiveOverrides(overrides, at)
		after := plan.RulesFor(active, nil)
		for i := range after {
			for _, label := range slices.AppendSeq([]string{""}, maps.Keys(current[i].Limits)) {
				if change := limitChangeTo(&after[i], label, at); change != limitChangeTo(&before[i], label, at) {
					changes = append(changes, change)
				}
			}
		}
		before = after
	}
	return changes
}

func limitChangeTo(rule *model.Rule, label string, at time.Time) limiter.LimitChange {
	change := limiter.LimitChange{Rule: rule.Name, Label: label, At: at, Limit: rule.LimitFor(label)}
	if rule.Burst != nil {
		change.Burst = *rule.Burst
	}
	return change
}
