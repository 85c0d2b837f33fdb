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

// PutPlan creates or replaces a plan, as [model.PlanInput.Resolve] returns it. Saving an unchanged plan creates no new
// version. After a dry run, the returned version has the Revision of the stored plan.
func (c *Control) PutPlan(ctx context.Context, actor model.Actor, plan model.Plan, options PlanOptions) (saved model.PlanVersion, _ model.Effects, _ error) {
	outcome, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		cs.dryRun, cs.renames, cs.reviewedDigest = options.DryRun, options.Renames, options.Reviewed
		former := cs.plans[model.Fold(strings.TrimSpace(plan.Name))]
		if err := cmp.Or(plan.Normalize(), options.Precondition.check(model.KindPlan, former.Revision), cs.renames.Check(&former.Plan, &plan)); err != nil {
			return err
		}
		if plan.IsPriced() && plan.Currency != cs.currency {
			return model.NewError(model.ErrStale, "the currency has just changed to "+string(cs.currency)+"; write the prices in it")
		}
		saved = cs.putPlan(plan)
		if cs.dryRun {
			saved.Revision = former.Revision
		}
		return cs.checkExclusiveFlags(plan)
	})
	return saved, outcome.Effects, err
}

// EnforceRule starts enforcing a shadow rule. Its counters keep their usage.
func (c *Control) EnforceRule(
	ctx context.Context, actor model.Actor, planName, ruleName string, precondition Precondition,
) (saved model.PlanVersion, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		plan, err := cs.plan(planName, precondition)
		if err != nil {
			return err
		}
		plan.Rules = slices.Clone(plan.Rules)
		rule := plan.Rule(ruleName)
		if rule == nil {
			return model.NotFound(model.KindRule, ruleName)
		}
		rule.Mode = model.Enforce
		saved = cs.putPlan(plan)
		return nil
	})
	return saved, err
}

// DeletePlan deletes a plan that no account is on, or is scheduled to move to.
func (c *Control) DeletePlan(ctx context.Context, actor model.Actor, name string, precondition Precondition) error {
	_, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		plan, err := cs.plan(name, precondition)
		if err == nil {
			cs.deletePlan(plan)
		}
		return err
	})
	return err
}

func (cs *changeSet) plan(name string, precondition Precondition) (model.Plan, error) {
	plan, exists := cs.plans[model.Fold(name)]
	if !exists {
		return model.Plan{}, model.NotFound(model.KindPlan, name)
	}
	return plan.Plan, precondition.check(model.KindPlan, plan.Revision)
}

func (cs *changeSet) putPlan(plan model.Plan) model.PlanVersion {
	id := model.Fold(plan.Name)
	former, existed := cs.plans[id]
	if !existed {
		cs.record(model.Create, model.KindPlan, plan.Name, describe.Diff(nil, &plan))
	} else if fields, changed := describe.Compare(&former.Plan, &plan); changed {
		cs.record(model.Update, model.KindPlan, plan.Name, fields)
	} else {
		return former
	}
	cs.plans[id] = model.PlanVersion{Plan: plan, Version: former.Version + 1, SavedAt: cs.now, SavedBy: cs.actor.Name, Revision: cs.tx.Revision}
	cs.savedPlans = append(cs.savedPlans, id)
	return cs.plans[id]
}

func (cs *changeSet) deletePlan(plan model.Plan) {
	cs.record(model.Delete, model.KindPlan, plan.Name, describe.Diff(&plan, nil))
	delete(cs.plans, model.Fold(plan.Name))
	cs.deletedPlans = append(cs.deletedPlans, plan.Name)
}

// checkExclusiveFlags allows only one plan to be anonymous, one to be the default, and one to be for sign-up.
func (cs *changeSet) checkExclusiveFlags(plan model.Plan) error {
	for id, other := range cs.plans {
		switch {
		case id == model.Fold(plan.Name):
		case plan.Anonymous && other.Anonymous:
			return model.Invalid("anonymous", fmt.Sprintf("the plan %q is anonymous too, and only one can be", other.Name))
		case plan.Default && other.Default:
			return model.Invalid("default", fmt.Sprintf("the plan %q is the default too, and only one can be", other.Name))
		case plan.SignUp && other.SignUp:
			return model.Invalid("signup", fmt.Sprintf("the plan %q is open for sign-up too, and only one can be", other.Name))
		}
	}
	return nil
}

func plansByName(plans []model.PlanVersion) map[string]model.PlanVersion {
	byName := make(map[string]model.PlanVersion, len(plans))
	for _, plan := range plans {
		byName[model.Fold(plan.Name)] = plan
	}
	return byName
}

// planNameWhere returns the name of a plan that meets a condition, or "".
func planNameWhere(plans map[string]model.PlanVersion, meets func(*model.Plan) bool) string {
	for _, plan := range plans {
		if meets(&plan.Plan) {
			return plan.Name
		}
	}
	return ""
}

func isAnonymous(plan *model.Plan) bool { return plan.Anonymous }
func isDefault(plan *model.Plan) bool   { return plan.Default }
func isForSignUp(plan *model.Plan) bool { return plan.SignUp }

func (cs *changeSet) savePlans(ctx context.Context) error {
	for _, id := range cs.savedPlans {
		if err := cs.tx.SavePlan(ctx, cs.plans[id]); err != nil {
			return err
		}
		if err := cs.tx.RenameRequestedRules(ctx, cs.plans[id].Plan, cs.renames); err != nil {
			return err
		}
	}
	return nil
}

func (cs *changeSet) deletePlans(ctx context.Context) error {
	if len(cs.deletedPlans) == 0 {
		return nil
	}
	accounts, err := cs.tx.AccountsByPlan(ctx)
	if err != nil {
		return err
	}
	for _, name := range cs.deletedPlans {
		if count := accounts[model.Fold(name)]; count > 0 {
			return model.NewError(model.ErrConflict,
				fmt.Sprintf("the plan %q cannot be deleted while accounts are on it (%s); move them first", name, model.FormatAmount(count)))
		}
		if err := cs.checkNotNextPlan(ctx, name); err != nil {
			return err
		}
		if err := cs.tx.DeletePlan(ctx, name, cs.now); err != nil {
			return err
		}
	}
	return nil
}

func (cs *changeSet) planOf(account *model.Account) *model.Plan {
	plan := cs.plans[model.Fold(account.Plan)]
	return &plan.Plan
}
