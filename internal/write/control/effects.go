package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// UnreviewedError refuses a write that would delete or cut other overrides than
// those that its sender has reviewed. It is a [model.ErrStale].
type UnreviewedError struct {
	Effects model.Effects
}

func (e *UnreviewedError) Error() string {
	return "the change deletes or cuts other overrides than were reviewed"
}

func (e *UnreviewedError) Unwrap() error {
	return model.ErrStale
}

func (d *draft) checkReviewed(context.Context) error {
	if digest := d.Effects.LossesDigest(); d.reviewed != nil && digest != "" && digest != *d.reviewed {
		return &UnreviewedError{Effects: d.Effects}
	}
	return nil
}

// noteLosses adds to the effects what an account's overrides lose in this write.
func (d *draft) noteLosses(stored, account *model.Account) {
	if len(stored.Overrides)+len(account.Overrides) == 0 {
		return
	}
	formerPlan := d.formerPlans[model.Fold(stored.Plan)]
	active, _ := model.ActiveOverrides(stored.Overrides, d.now)
	before, after := model.AccountLimits{Plan: &formerPlan.Plan, Overrides: active}, model.AccountLimits{Plan: d.planOf(account), Overrides: account.Overrides}
	d.Effects.AddLosses(model.OverrideLosses(account, before, after, d.renames))
	d.fitted[account.ID] = true
}

// notePlanEffects runs after the accounts are saved, so that it counts those that move.
func (d *draft) notePlanEffects(ctx context.Context) error {
	keylessBefore, keylessAfter := anonymousOf(d.formerPlans), anonymousOf(d.plans)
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

func anonymousOf(plans map[string]model.PlanVersion) (name string) {
	for _, plan := range plans {
		if plan.Anonymous {
			return plan.Name
		}
	}
	return ""
}
