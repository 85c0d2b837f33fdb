package catalog

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter"
)

// A change replaces an entry and never modifies it, so a check can keep using an entry without a lock.

type plan struct {
	model.PlanVersion
	id       string
	compiled *limiter.Plan
	allPerIP bool
	isBilled bool
	routes   []string
	// endpoints holds the patterns that name endpoints in usage history.
	endpoints *route.Index
	// warning is set if the plan's latest version does not compile, and says what is enforced instead.
	warning string
	// unenforceable is true if no version compiles. The entry then has no rules.
	unenforceable bool
}

func newPlan(stored model.PlanVersion) (*plan, error) {
	compiled, err := stored.Compile(nil, nil)
	allPerIP := !slices.ContainsFunc(stored.Enforced().Rules, func(r model.Rule) bool { return r.Per != limiter.PerIP })
	return &plan{
		PlanVersion: stored, id: model.Fold(stored.Name), compiled: compiled,
		allPerIP: allPerIP, isBilled: stored.IsBilled(), routes: stored.Routes(),
		endpoints: route.NewIndex(stored.Enforced().Routes()), // Customers see endpoints, so shadow rules name none.
	}, err
}

type account struct {
	model.Account
	id       string
	planID   string
	calendar limiter.Calendar
	cached   atomic.Pointer[cachedPlan]
	periods  atomic.Pointer[model.Periods] // those of the latest check
	move     *move                         // nil unless the account has a next plan
}

func newAccount(stored model.Account) *account {
	return &account{Account: stored, id: model.LimiterName(stored.ID), planID: model.Fold(stored.Plan), calendar: stored.Calendar()}
}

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

func (a *account) periodsAt(t time.Time) *model.Periods {
	periods := a.periods.Load()
	if periods == nil || !periods.Day.Contains(t) || !periods.Meter.Contains(t) {
		periods = new(a.PeriodsAt(a.calendar, t))
		a.periods.Store(periods)
	}
	return periods
}

// MeterPeriod implements [limiter.Meter].
func (a *account) MeterPeriod(t time.Time) (start, end time.Time) {
	period := a.periodsAt(t).Meter
	return period.Start, period.End
}
