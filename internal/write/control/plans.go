package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// PlanOptions say how a plan is saved.
type PlanOptions struct {
	Precondition Precondition
	// DryRun performs the write and then rolls it back.
	DryRun bool
	// Renames moves overrides, top-ups and pending requests to the new names of their rules.
	Renames model.Renames
	// Reviewed, if set, is the [model.Effects.LossesDigest] of an earlier dry run. If the write now has
	// different losses, it fails with an [*UnreviewedError].
	Reviewed *string
}

// PutPlan creates or replaces a plan. Saving an unchanged plan creates no new version. After a dry run,
// the returned version has the Revision of the stored plan.
func (c *Control) PutPlan(ctx context.Context, actor model.Actor, plan model.Plan, options PlanOptions) (saved model.PlanVersion, _ model.Effects, _ error) {
	outcome, err := c.writeAsAdmin(ctx, actor, func(d *draft) error {
		d.dryRun, d.renames, d.reviewedDigest = options.DryRun, options.Renames, options.Reviewed
		former := d.plans[model.Fold(strings.TrimSpace(plan.Name))]
		if err := cmp.Or(plan.Normalize(), options.Precondition.check(model.KindPlan, former.Revision), d.renames.Check(&former.Plan, &plan)); err != nil {
			return err
		}
		saved = d.putPlan(plan)
		if d.dryRun {
			saved.Revision = former.Revision
		}
		return d.checkAnonymous(plan)
	})
	return saved, outcome.Effects, err
}

// EnforceRule starts enforcing a shadow rule. Its counters keep their usage.
func (c *Control) EnforceRule(
	ctx context.Context, actor model.Actor, planName, ruleName string, precondition Precondition,
) (saved model.PlanVersion, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(d *draft) error {
		plan, err := d.plan(planName, precondition)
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
func (c *Control) DeletePlan(ctx context.Context, actor model.Actor, name string, precondition Precondition) error {
	_, err := c.writeAsAdmin(ctx, actor, func(d *draft) error {
		plan, err := d.plan(name, precondition)
		if err == nil {
			d.deletePlan(plan)
		}
		return err
	})
	return err
}

func (d *draft) plan(name string, precondition Precondition) (model.Plan, error) {
	plan, exists := d.plans[model.Fold(name)]
	if !exists {
		return model.Plan{}, model.NotFound(model.KindPlan, name)
	}
	return plan.Plan, precondition.check(model.KindPlan, plan.Revision)
}

func (d *draft) putPlan(plan model.Plan) model.PlanVersion {
	id := model.Fold(plan.Name)
	former, existed := d.plans[id]
	if !existed {
		d.record(model.Create, model.KindPlan, plan.Name, describe.Diff(nil, &plan))
	} else if fields, changed := describe.Compare(&former.Plan, &plan); changed {
		d.record(model.Update, model.KindPlan, plan.Name, fields)
	} else {
		return former
	}
	d.plans[id] = model.PlanVersion{Plan: plan, Version: former.Version + 1, SavedAt: d.now, SavedBy: d.actor.Name, Revision: d.tx.Revision}
	d.savedPlans = append(d.savedPlans, id)
	return d.plans[id]
}

func (d *draft) deletePlan(plan model.Plan) {
	d.record(model.Delete, model.KindPlan, plan.Name, describe.Diff(&plan, nil))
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
		if err := d.tx.RenameRequestedRules(ctx, d.plans[id].Plan, d.renames); err != nil {
			return err
		}
	}
	return nil
}

// migrateOverrides adapts overrides to the saved plans. It applies rule renames, drops the overrides of
// removed rules, and lowers limits that exceed a rule's new maximum.
func (d *draft) migrateOverrides(ctx context.Context) error {
	if len(d.savedPlans) == 0 {
		return nil
	}
	accounts, err := d.tx.AccountsWithOverrides(ctx, d.savedPlans)
	if err != nil {
		return err
	}
	d.savedAccounts = nil
	for _, stored := range accounts {
		if !d.migrated[stored.ID] {
			d.migrateAccount(stored)
		}
	}
	return inBatches(ctx, d.savedAccounts, d.tx.SaveAccounts)
}

func (d *draft) migrateAccount(stored model.Account) {
	stored.Overrides, _ = model.ActiveOverrides(stored.Overrides, d.now) // An expired override alone should not cause a save.
	account := stored
	account.Overrides = model.MigrateOverrides(stored.Overrides, d.planOf(&stored), d.renames, d.now)
	d.addLosses(&stored, &account)
	for _, override := range stored.Overrides {
		if name := d.renames.NewName(override.Rule); name != "" && name != override.Rule {
			d.Effects.OverridesRenamed++
		}
	}
	if fields, changed := describe.Compare(&stored, &account); changed {
		d.saveAccount(model.Update, account, fields)
	}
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
			return model.NewError(model.ErrConflict,
				fmt.Sprintf("the plan %q cannot be deleted while accounts are on it (%s); move them first", name, model.FormatAmount(count)))
		}
		if err := d.tx.DeletePlan(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
