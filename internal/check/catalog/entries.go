package catalog

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// A change replaces an entry, so a check can go on using one without a lock.

type plan struct {
	model.PlanVersion
	id       string
	compiled *limiter.Plan
	perIP    bool
	// problem says why this is not the plan's latest version.
	problem string
	// unenforceable says that no version compiles, and this one has no rules.
	unenforceable bool
}

func newPlan(stored model.PlanVersion) (*plan, error) {
	compiled, err := stored.Compile(nil, nil)
	perIP := !slices.ContainsFunc(stored.Enforced().Rules, func(r model.Rule) bool { return r.Per != limiter.PerIP })
	return &plan{PlanVersion: stored, id: model.Fold(stored.Name), compiled: compiled, perIP: perIP}, err
}

type account struct {
	model.Account
	id       string
	planID   string
	calendar limiter.Calendar
	tailored atomic.Pointer[tailoredPlan]
	billing  atomic.Pointer[model.Period]
}

// tailoredPlan is a plan under an account's overrides and a key's budget. It is
// made on first use, so that editing a plan costs nothing per account.
type tailoredPlan struct {
	plan     *plan
	account  *account
	until    time.Time // when an override expires
	compiled *limiter.Plan
}

func (p *plan) tailor(a *account, k *key, now time.Time) *limiter.Plan {
	cache, budget := &a.tailored, k.budget()
	switch {
	case budget != nil:
		cache = &k.rare.tailored
	case len(a.Overrides) == 0:
		return p.compiled
	}
	if t := cache.Load(); t != nil && t.plan == p && t.account == a && (t.until.IsZero() || now.Before(t.until)) {
		return t.compiled
	}
	overrides, until := model.ActiveOverrides(a.Overrides, now)
	compiled, _ := p.Compile(overrides, budget) // the plan compiles, and overrides stay within its bounds
	if !until.IsZero() {
		compiled, _ = compiled.WithLimitChanges(limitChanges(&p.Plan, a.Overrides, now)...) // so do those that are left
	}
	cache.Store(&tailoredPlan{plan: p, account: a, until: until, compiled: compiled})
	return compiled
}

func (a *account) billingPeriod(at time.Time) model.Period {
	period := a.billing.Load()
	if period == nil || !period.Contains(at) {
		period = new(model.Period)
		period.Start, period.End = a.calendar.Bounds(limiter.Month, at)
		a.billing.Store(period)
	}
	return *period
}
