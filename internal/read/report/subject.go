package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Subject is a key, account or plan that an actor has been authorised to read. The zero Subject is
// everyone, and has only a history.
type Subject struct {
	found catalog.Subject
}

func (s Subject) scope() model.Scope {
	if s == (Subject{}) {
		return model.Scope{}
	}
	return s.found.Scope()
}

// calendar returns when the subject's days begin.
func (s Subject) calendar() limiter.Calendar {
	if s.Account() == nil {
		return limiter.Calendar{Location: time.UTC}
	}
	return s.Account().Calendar()
}

// Plan returns the subject's plan, before overrides.
func (s Subject) Plan() *model.Plan { return s.found.Plan() }

// Account returns the subject's account, or nil.
func (s Subject) Account() *model.Account { return s.found.Account() }

// Key returns the subject's key, or nil.
func (s Subject) Key() *model.Key { return s.found.Key() }

// labels returns the labels that all of the subject's checks have.
func (s Subject) labels() model.Labels {
	if key := s.Key(); key != nil {
		return key.Labels
	}
	return nil
}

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

// OwnSubject finds the account of a customer, or the key of a key holder.
func (r *Report) OwnSubject(ctx context.Context, actor model.Actor) (Subject, error) {
	return r.subjectOf(ctx, actor.Scope)
}

// Everyone returns the subject of the whole installation's history.
func (r *Report) Everyone(actor model.Actor) (Subject, error) {
	return Subject{}, actor.MayView()
}

// PlanSubject finds a plan, as the subject of the checks that have no account.
func (r *Report) PlanSubject(ctx context.Context, actor model.Actor, name string) (Subject, error) {
	_, err := r.Plan(ctx, actor, name)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return Subject{}, err
	}
	return r.subjectOf(ctx, model.Scope{Plan: model.Fold(name)})
}

// subjectOf syncs the catalog first, so that a change made through another instance shows at once.
func (r *Report) subjectOf(ctx context.Context, scope model.Scope) (Subject, error) {
	if err := r.Catalog.Sync(ctx); err != nil {
		return Subject{}, err
	}
	found, exists := r.Catalog.ByScope(scope)
	if !exists {
		return Subject{}, model.NewError(model.ErrNotFound, "the key, account or plan has just been deleted")
	}
	return Subject{found}, nil
}
