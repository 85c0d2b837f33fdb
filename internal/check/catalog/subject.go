package catalog

import (
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Subject is a key, an account, or a plan for callers without an account, as
// the catalog knew it when asked. What it points to must not be changed.
type Subject struct {
	plan    *plan
	account *account
	key     *key
}

// ByKey finds the key that a secret opens.
func (c *Catalog) ByKey(secret string, now time.Time) (Subject, bool) {
	hash := model.HashOf(secret)
	c.mu.RLock()
	defer c.mu.RUnlock()
	k := c.keys.openedBy(hash, now)
	if k == nil {
		return Subject{}, false
	}
	return c.subject(c.accounts[k.accountID], k)
}

// ByAccount finds an account by its name.
func (c *Catalog) ByAccount(name string) (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.subject(c.accountsByName[model.Fold(name)], nil)
}

// ByPlan finds a plan by its name.
func (c *Catalog) ByPlan(name string) (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	p := c.plans[model.Fold(name)]
	return Subject{plan: p}, p != nil
}

// Anonymous finds the plan for checks that bring no key.
func (c *Catalog) Anonymous() (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return Subject{plan: c.anonymous}, c.anonymous != nil
}

// ByScope finds a plan, an account or a key, even one that no longer works.
func (c *Catalog) ByScope(scope model.Scope) (Subject, bool) {
	if scope.AccountID == 0 {
		return c.ByPlan(scope.Plan)
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	k := c.keys.withID(scope.KeyID)
	if scope.KeyID != 0 && (k == nil || k.accountID != scope.AccountID) {
		return Subject{}, false
	}
	return c.subject(c.accounts[scope.AccountID], k)
}

// TokenActor returns whose token a secret is: nobody's, if it is unknown.
func (c *Catalog) TokenActor(hash model.Hash) model.Actor {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.tokens[hash]
}

func (x *index) subject(a *account, k *key) (Subject, bool) {
	if a == nil {
		return Subject{}, false
	}
	return Subject{plan: x.plans[a.planID], account: a, key: k}, true
}

// Plan returns the subject's plan, before overrides.
func (s Subject) Plan() *model.Plan {
	return &s.plan.Plan
}

// PlanVersion returns the version that [Subject.Plan] belongs to.
func (s Subject) PlanVersion() *model.PlanVersion {
	return &s.plan.PlanVersion
}

// Account returns the subject's account, or nil.
func (s Subject) Account() *model.Account {
	if s.account == nil {
		return nil
	}
	return &s.account.Account
}

// Key returns the subject's key, or nil.
func (s Subject) Key() *model.Key {
	if s.key == nil {
		return nil
	}
	return s.key.whole()
}

// KeyName returns the name of the subject's key, if it has one, without allocating.
func (s Subject) KeyName() string {
	if s.key == nil {
		return ""
	}
	return s.key.name()
}

// CountsOnlyAddresses reports whether all of the plan's enforced rules are per address.
func (s Subject) CountsOnlyAddresses() bool {
	return s.plan.perIP
}

// Scope returns where the subject's usage is recorded.
func (s Subject) Scope() model.Scope {
	switch {
	case s.key != nil:
		return model.Scope{AccountID: s.account.ID, KeyID: s.key.id()}
	case s.account != nil:
		return model.Scope{AccountID: s.account.ID}
	}
	return model.Scope{Plan: s.plan.id}
}

// BillingPeriod returns the account's period around a time, or without an
// account the zero Period.
func (s Subject) BillingPeriod(at time.Time) model.Period {
	if s.account == nil {
		return model.Period{}
	}
	return s.account.billingPeriod(at)
}

// Rules returns the rules in force, in the order of the limiter's standings.
func (s Subject) Rules(now time.Time) []model.Rule {
	var overrides []model.Override
	if s.account != nil {
		overrides, _ = model.ActiveOverrides(s.account.Overrides, now)
	}
	return s.plan.RulesFor(overrides, s.key.budget())
}

// Request starts a request with the rules in force, the ids and the calendar.
func (s Subject) Request(now time.Time) limiter.Request {
	if s.account == nil {
		return limiter.Request{Plan: s.plan.compiled}
	}
	request := limiter.Request{Plan: s.plan.tailor(s.account, s.key, now), Calendar: s.account.calendar}
	request.Account = s.account.id
	if s.key != nil {
		request.Key = s.key.digits()
	}
	return request
}
