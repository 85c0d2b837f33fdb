package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// PutPlan creates a plan or replaces it whole. Saving it unchanged makes no version.
func (c *Control) PutPlan(ctx context.Context, actor model.Actor, plan model.Plan, expect Expect) (saved model.PlanVersion, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		if err := plan.Normalize(); err != nil {
			return err
		}
		if err := expect.check(model.KindPlan, d.plans[model.Fold(plan.Name)].Revision); err != nil {
			return err
		}
		saved = d.putPlan(plan)
		return d.checkAnonymous(plan)
	})
	return saved, err
}

// EnforceRule takes a rule out of shadow, with what it has counted so far.
func (c *Control) EnforceRule(ctx context.Context, actor model.Actor, planName, ruleName string, expect Expect) (saved model.PlanVersion, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		plan, err := d.plan(planName, expect)
		if err != nil {
			return err
		}
		plan.Rules = slices.Clone(plan.Rules)
		rule := plan.Rule(ruleName)
		if rule == nil {
			return model.NotFound(model.KindRule, ruleName)
		}
		rule.Mode = model.Enforce
		saved = d.putPlan(plan)
		return nil
	})
	return saved, err
}

// DeletePlan deletes a plan that no account is on.
func (c *Control) DeletePlan(ctx context.Context, actor model.Actor, name string, expect Expect) error {
	_, err := c.write(ctx, actor, func(d *draft) error {
		plan, err := d.plan(name, expect)
		if err == nil {
			d.deletePlan(plan)
		}
		return err
	})
	return err
}

func (d *draft) plan(name string, expect Expect) (model.Plan, error) {
	plan, exists := d.plans[model.Fold(name)]
	if !exists {
		return model.Plan{}, model.NotFound(model.KindPlan, name)
	}
	return plan.Plan, expect.check(model.KindPlan, plan.Revision)
}

func (d *draft) putPlan(plan model.Plan) model.PlanVersion {
	id := model.Fold(plan.Name)
	former, existed := d.plans[id]
	if !existed {
		d.record(model.Create, model.KindPlan, plan.Name, model.Diff(nil, plan.Facts()))
	} else if fields, changed := model.Compare(&former.Plan, &plan); changed {
		d.record(model.Update, model.KindPlan, plan.Name, fields)
	} else {
		return former
	}
	d.plans[id] = model.PlanVersion{Plan: plan, Version: former.Version + 1, SavedAt: d.now, SavedBy: d.actor.Name, Revision: d.tx.Revision}
	d.savedPlans = append(d.savedPlans, id)
	return d.plans[id]
}

func (d *draft) deletePlan(plan model.Plan) {
	d.record(model.Delete, model.KindPlan, plan.Name, model.Diff(plan.Facts(), nil))
	delete(d.plans, model.Fold(plan.Name))
	d.deletedPlans = append(d.deletedPlans, plan.Name)
}

func (d *draft) checkAnonymous(plan model.Plan) error {
	for id, other := range d.plans {
		if plan.Anonymous && other.Anonymous && id != model.Fold(plan.Name) {
			return model.Invalid("anonymous", fmt.Sprintf("the plan %q is anonymous too, and only one can be", other.Name))
		}
	}
	return nil
}

func (d *draft) savePlans(ctx context.Context) error {
	for _, id := range d.savedPlans {
		if err := d.tx.SavePlan(ctx, d.plans[id]); err != nil {
			return err
		}
	}
	return nil
}

// trimOverrides drops the overrides of rules that a saved plan no longer has, and
// lowers those past what a rule now allows.
func (d *draft) trimOverrides(ctx context.Context) error {
	if len(d.savedPlans) == 0 {
		return nil
	}
	accounts, err := d.tx.AccountsWithOverrides(ctx, d.savedPlans)
	if err != nil {
		return err
	}
	d.savedAccounts = nil
	for _, account := range accounts {
		plan := d.plans[model.Fold(account.Plan)]
		if slices.ContainsFunc(account.Overrides, func(o model.Override) bool { return o.Normalize(&plan.Plan, time.UTC) != nil }) {
			if _, err := d.putAccount(account, model.AccountChange{}, nil, ""); err != nil {
				return err
			}
		}
	}
	return d.tx.SaveAccounts(ctx, d.savedAccounts)
}

func (d *draft) deletePlans(ctx context.Context) error {
	if len(d.deletedPlans) == 0 {
		return nil
	}
	accounts, err := d.tx.AccountsByPlan(ctx)
	if err != nil {
		return err
	}
	for _, name := range d.deletedPlans {
		if count := accounts[model.Fold(name)]; count > 0 {
			return model.Refusal(model.ErrConflict,
				fmt.Sprintf("the plan %q cannot be deleted while accounts are on it (%s); move them first", name, model.FormatAmount(count)))
		}
		if err := d.tx.DeletePlan(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
