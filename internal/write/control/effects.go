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

func (cs *changeSet) checkReviewed(context.Context) error {
	if digest := cs.Effects.LossesDigest(); cs.reviewedDigest != nil && digest != "" && digest != *cs.reviewedDigest {
		return &UnreviewedError{Effects: cs.Effects}
	}
	return nil
}

// addLosses adds to the effects any of the account's overrides that this write deletes or lowers.
func (cs *changeSet) addLosses(stored, account *model.Account) {
	if len(stored.Overrides)+len(account.Overrides) == 0 {
		return
	}
	formerPlan := cs.formerPlans[model.Fold(stored.Plan)]
	active, _ := model.ActiveOverrides(stored.Overrides, cs.now)
	before := model.AccountLimits{Plan: &formerPlan.Plan, Overrides: active}
	after := model.AccountLimits{Plan: cs.planOf(account), Overrides: account.Overrides}
	cs.Effects.AddLosses(model.OverrideLosses(account, before, after, cs.renames))
	cs.migrated[account.ID] = true
}

// addPlanEffects runs after the accounts are saved, so that it counts them under their new plans.
func (cs *changeSet) addPlanEffects(ctx context.Context) error {
	keylessBefore, keylessAfter := planNameWhere(cs.formerPlans, isAnonymous), planNameWhere(cs.plans, isAnonymous)
	var accounts map[string]int64
	for _, name := range slices.Concat(cs.savedPlans, cs.deletedPlans) {
		former, existed := cs.formerPlans[model.Fold(name)]
		plan, exists := cs.plans[model.Fold(name)]
		if !existed && !plan.Anonymous {
			continue
		}
		var err error
		if accounts == nil {
			if accounts, err = cs.tx.AccountsByPlan(ctx); err != nil {
				return err
			}
		}
		effect := model.PlanEffect{
			Plan: cmp.Or(plan.Name, former.Name), Accounts: accounts[model.Fold(name)], KeylessBefore: keylessBefore, KeylessAfter: keylessAfter,
		}
		if existed && exists {
			if effect.Counters, err = cs.counterEffects(ctx, &plan); err != nil {
				return err
			}
		}
		cs.Effects.Plans = append(cs.Effects.Plans, effect)
	}
	return nil
}
