package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// UnreviewedError is a [model.ErrStale] for a write whose losses differ from the reviewed ones.
type UnreviewedError struct {
	Effects model.Effects
}

func (e *UnreviewedError) Error() string {
	return "the overrides that this change deletes or lowers differ from those that were reviewed"
}

func (e *UnreviewedError) Unwrap() error {
	return model.ErrStale
}

func (d *draft) checkReviewed(context.Context) error {
	if digest := d.Effects.LossesDigest(); d.reviewedDigest != nil && digest != "" && digest != *d.reviewedDigest {
		return &UnreviewedError{Effects: d.Effects}
	}
	return nil
}

// addLosses adds to the effects any of the account's overrides that this write deletes or lowers.
func (d *draft) addLosses(stored, account *model.Account) {
	if len(stored.Overrides)+len(account.Overrides) == 0 {
		return
	}
	formerPlan := d.formerPlans[model.Fold(stored.Plan)]
	active, _ := model.ActiveOverrides(stored.Overrides, d.now)
	before := model.AccountLimits{Plan: &formerPlan.Plan, Overrides: active}
	after := model.AccountLimits{Plan: d.planOf(account), Overrides: account.Overrides}
	d.Effects.AddLosses(model.OverrideLosses(account, before, after, d.renames))
	d.migrated[account.ID] = true
}

// addPlanEffects runs after the accounts are saved, so that it counts them under their new plans.
func (d *draft) addPlanEffects(ctx context.Context) error {
	keylessBefore, keylessAfter := anonymousPlanName(d.formerPlans), anonymousPlanName(d.plans)
	var accounts map[string]int64
	for _, name := range slices.Concat(d.savedPlans, d.deletedPlans) {
		former, existed := d.formerPlans[model.Fold(name)]
		plan, exists := d.plans[model.Fold(name)]
		if !existed && !plan.Anonymous {
			continue
		}
		var err error
		if accounts == nil {
			if accounts, err = d.tx.AccountsByPlan(ctx); err != nil {
				return err
			}
		}
		effect := model.PlanEffect{
			Plan: cmp.Or(plan.Name, former.Name), Accounts: accounts[model.Fold(name)], KeylessBefore: keylessBefore, KeylessAfter: keylessAfter,
		}
		if existed && exists {
			if effect.Counters, err = d.counterEffects(ctx, &plan); err != nil {
				return err
			}
		}
		d.Effects.Plans = append(d.Effects.Plans, effect)
	}
	return nil
}

func anonymousPlanName(plans map[string]model.PlanVersion) string {
	for _, plan := range plans {
		if plan.Anonymous {
			return plan.Name
		}
	}
	return ""
}
