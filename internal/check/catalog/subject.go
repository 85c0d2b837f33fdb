package catalog

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Subject is a check's plan, with its account and key if it has them. The user and address come from
// the request. A Subject shares memory with the catalog, so callers must not modify what it points to.
type Subject struct {
	plan    *plan
	account *account
	key     *key
}

// ByKey finds the key that currently accepts a secret.
func (c *Catalog) ByKey(secret string, now time.Time) (Subject, bool) {
	hash := model.HashOf(secret)
	c.mu.RLock()
	defer c.mu.RUnlock()
	k := c.keys.byHash(hash, now)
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

// ByExternalID finds an account by its external ID. If none has it and there is a default plan, it returns
// a stand-in for the account that would be created: see [Subject.IsNew].
func (c *Catalog) ByExternalID(id string) (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	a := c.accountsByExternalID[id]
	if a == nil && c.defaultPlan != nil {
		a = newAccount(model.Account{ExternalID: id, Plan: c.defaultPlan.Name, TimeZone: time.UTC.String()})
	}
	return c.subject(a, nil)
}

// ByPlan finds a plan by its name.
func (c *Catalog) ByPlan(name string) (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	p := c.plans[model.Fold(name)]
	return Subject{plan: p}, p != nil
}

// Anonymous finds the plan for checks that have no key.
func (c *Catalog) Anonymous() (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return Subject{plan: c.anonymous}, c.anonymous != nil
}

// HasSignUpPlan reports whether a plan is open for sign-up.
func (c *Catalog) HasSignUpPlan() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, p := range c.plans {
		if p.SignUp {
			return true
		}
	}
	return false
}

// ByScope finds a plan, an account or a key. It also finds revoked and expired keys.
func (c *Catalog) ByScope(scope model.Scope) (Subject, bool) {
	if scope.AccountID == 0 {
		return c.ByPlan(scope.Plan)
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	k := c.keys.byID(scope.KeyID)
	if scope.KeyID != 0 && (k == nil || k.accountID != scope.AccountID) {
		return Subject{}, false
	}
	return c.subject(c.accounts[scope.AccountID], k)
}

// ByKeyID is like [Catalog.ByScope] for a key whose account is not known.
func (c *Catalog) ByKeyID(id int64) (Subject, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	k := c.keys.byID(id)
	if k == nil {
		return Subject{}, false
	}
	return c.subject(c.accounts[k.accountID], k)
}

// TokenActor returns the actor of the token with that hash, or the zero Actor if there is none or it has expired.
func (c *Catalog) TokenActor(hash model.Hash) model.Actor {
	c.mu.RLock()
	defer c.mu.RUnlock()
	t := c.tokens[hash]
	if t == nil || (!t.ExpiresAt.IsZero() && t.HasExpired(c.now())) { // Most tokens spare a check the reading of the clock.
		return model.Actor{}
	}
	return t.actor
}

func (c *Catalog) subject(a *account, k *key) (Subject, bool) {
	if a == nil {
		return Subject{}, false
	}
	if a.move != nil && !c.now().Before(a.move.at) {
		a = c.afterMove(a)
	}
	return Subject{plan: c.plans[a.planID], account: a, key: k}, true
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

// IsNew reports whether the subject's account has yet to be created. Its counters are empty, and it must not be charged.
func (s Subject) IsNew() bool {
	return s.account != nil && s.account.ID == 0
}

// GuardedKey returns the subject's key if it is paused or restricted, and otherwise nil.
func (s Subject) GuardedKey() (*model.Key, *model.RestrictionMatcher) {
	if s.key == nil || s.key.full == nil || (!s.key.full.Paused && !s.key.full.IsRestricted()) {
		return nil, nil
	}
	return &s.key.full.Key, &s.key.full.matcher
}

// Key returns the subject's key, or nil.
func (s Subject) Key() *model.Key {
	if s.key == nil {
		return nil
	}
	return s.key.unpack()
}

// KeyName returns the name of the subject's key, if it has one, without allocating.
func (s Subject) KeyName() string {
	if s.key == nil {
		return ""
	}
	_, name, _ := s.key.parts()
	return name
}

// CountsOnlyAddresses reports whether all of the plan's enforced rules are per address.
func (s Subject) CountsOnlyAddresses() bool {
	return s.plan.allPerIP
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

// Periods returns the subject's periods that contain t. Without an account it has only a day, in UTC.
func (s Subject) Periods(t time.Time) model.Periods {
	if s.account == nil {
		const day = 24 * time.Hour
		return model.Periods{Day: model.Period{Start: t.Truncate(day), End: t.Truncate(day).Add(day)}}
	}
	return *s.account.periodsAt(t)
}

// Meter returns the meter of the subject's account, even if its plan is not billed. The subject must have an account.
func (s Subject) Meter() limiter.Meter {
	return s.account
}

// Rules returns the rules with overrides and budget applied, in the order of the limiter's standings.
func (s Subject) Rules(now time.Time) []model.Rule {
	var overrides []model.Override
	if s.account != nil {
		overrides, _ = model.ActiveOverrides(s.account.Overrides, now)
	}
	return s.plan.RulesFor(overrides, s.key.ifBudgeted())
}

// Request returns a limiter request with the subject's rules, ids, labels, calendar and meter filled in.
func (s Subject) Request(now time.Time) limiter.Request {
	if s.account == nil {
		return limiter.Request{Plan: s.plan.compiled}
	}
	request := limiter.Request{Plan: s.plan.withOverrides(s.account, s.key, now), Calendar: s.account.calendar}
	request.Account = s.account.id
	if s.plan.isBilled {
		request.Meter = s.account
	}
	if s.key != nil {
		request.Key, request.Labels = s.key.idText(), s.key.labels()
	}
	return request
}

// Enforceable reports whether this build can compile some version of the subject's plan.
func (s Subject) Enforceable() bool {
	return !s.plan.unenforceable
}

// NeedsRoute reports whether the subject's plan has rules, costs or prices for routes, or its key has routes.
func (s Subject) NeedsRoute() bool {
	key, _ := s.GuardedKey()
	return len(s.plan.routes) > 0 || (key != nil && len(key.Routes) > 0)
}

// NeedsMethod reports whether one of those routes names an HTTP method.
func (s Subject) NeedsMethod() bool {
	hasMethod := func(pattern string) bool { return pattern[0] != '/' && pattern[0] != '*' }
	key, _ := s.GuardedKey()
	return slices.ContainsFunc(s.plan.routes, hasMethod) || (key != nil && slices.ContainsFunc(key.Routes, hasMethod))
}

// NeedsAddress reports whether a gateway's check for the subject is counted or restricted by the client's address.
func (s Subject) NeedsAddress() bool {
	key, _ := s.GuardedKey()
	return s.account == nil || (key != nil && len(key.Networks) > 0) ||
		slices.ContainsFunc(s.plan.Rules, func(r model.Rule) bool { return r.Per == limiter.PerIP })
}
