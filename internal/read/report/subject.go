package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// Subject is a key, account or plan that an actor has been found fit to read.
type Subject struct {
	found catalog.Subject
}

// Plan returns the subject's plan, before overrides.
func (s Subject) Plan() *model.Plan { return s.found.Plan() }

// Account returns the subject's account, or nil.
func (s Subject) Account() *model.Account { return s.found.Account() }

// Key returns the subject's key, or nil.
func (s Subject) Key() *model.Key { return s.found.Key() }

// EffectivePlan returns the plan as its customer sees it: under the account's
// overrides and the key's budget, and without its shadow rules.
func (s Subject) EffectivePlan(now time.Time) *model.Plan {
	plan := *s.Plan()
	plan.Rules = s.found.Rules(now)
	return plan.Enforced()
}

// Name returns the names of the subject's account and, if it has one, key.
func (s Subject) Name() model.KeyName {
	name := model.KeyName{Account: s.Account().Name}
	if s.Key() != nil {
		name.Key = s.Key().Name
	}
	return name
}

// Subject finds a key or, if the name has none, an account.
func (r *Report) Subject(ctx context.Context, actor model.Actor, name model.KeyName) (Subject, error) {
	var key model.Key
	account, err := r.DB.Account(ctx, name.Account)
	if err == nil && name.Key != "" {
		key, err = r.DB.Key(ctx, account.ID, name.Key)
	}
	scope := model.Scope{AccountID: account.ID, KeyID: key.ID}
	if err := cmp.Or(actor.MayRead(scope), err); err != nil {
		return Subject{}, err
	}
	return r.subjectOf(ctx, scope)
}

// PlanSubject finds a plan, which stands for its callers without an account.
func (r *Report) PlanSubject(ctx context.Context, actor model.Actor, name string) (Subject, error) {
	if _, err := r.Plan(ctx, actor, name); err != nil {
		return Subject{}, err
	}
	return r.subjectOf(ctx, model.Scope{Plan: model.Fold(name)})
}

// subjectOf syncs first, so that a change made through another instance shows at once.
func (r *Report) subjectOf(ctx context.Context, scope model.Scope) (Subject, error) {
	if err := r.Catalog.Sync(ctx); err != nil {
		return Subject{}, err
	}
	found, exists := r.Catalog.ByScope(scope)
	if !exists {
		return Subject{}, model.NewError(model.ErrNotFound, "it has just been deleted")
	}
	return Subject{found}, nil
}

// Standings reads the counters that a check by the subject and caller would
// meet, those of shadow rules apart.
func (r *Report) Standings(ctx context.Context, subject Subject, caller model.Caller) (enforced, shadows []wire.Standing, _ error) {
	if subject.Account() == nil && caller == (model.Caller{}) {
		return nil, nil, nil
	}
	standings, err := r.Enforcer.Standings(ctx, subject.found, caller)
	for _, standing := range standings {
		if rule := subject.Plan().Rule(standing.Name); rule != nil && rule.InShadow() {
			shadows = append(shadows, standing)
		} else {
			enforced = append(enforced, standing)
		}
	}
	return enforced, shadows, err
}
