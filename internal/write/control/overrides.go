package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// AddOverride adds an override to an account's existing ones.
func (c *Control) AddOverride(
	ctx context.Context, actor model.Actor, name string, override model.OverrideInput, precondition Precondition,
) (saved model.Account, err error) {
	_, err = c.writeAccount(ctx, actor, name, precondition, func(cs *changeSet, account model.Account) error {
		saved, err = cs.addOverride(ctx, account, override)
		return err
	})
	return saved, err
}

func (cs *changeSet) addOverride(ctx context.Context, account model.Account, input model.OverrideInput) (model.Account, error) {
	override, err := input.Resolve(cs.planOf(&account), cs.currency, account.Calendar().Location)
	if err != nil {
		return account, err
	}
	if override.HasExpired(cs.now) {
		return account, model.Invalid("expires_at", "must be in the future")
	}
	overrides := model.WithOverride(account.Overrides, override, cs.now)
	// A top-up is paid for, so during a rolling upgrade it is merged with others instead of rejected.
	if override.TopUp {
		older, err := cs.tx.InstancesLacking(ctx, model.FeatureSeparateTopUps)
		if err != nil {
			return account, err
		}
		if len(older) > 0 {
			overrides = model.MergeExtras(overrides)
		}
	}
	return cs.putAccount(account, model.AccountChange{Overrides: model.Present(model.OverrideInputs(overrides, cs.planOf(&account)))}, nil, "")
}

// migrateOverrides adapts overrides to the saved plans. It applies rule renames, drops the overrides of
// removed rules, and lowers limits that exceed a rule's new maximum.
func (cs *changeSet) migrateOverrides(ctx context.Context) error {
	if len(cs.savedPlans) == 0 {
		return nil
	}
	accounts, err := cs.tx.AccountsWithOverrides(ctx, cs.savedPlans)
	if err != nil {
		return err
	}
	cs.savedAccounts = nil
	for _, stored := range accounts {
		if !cs.migrated[stored.ID] {
			cs.migrateAccount(stored)
		}
	}
	return cs.saveAccounts(ctx)
}

func (cs *changeSet) migrateAccount(stored model.Account) {
	stored.Overrides, _ = model.ActiveOverrides(stored.Overrides, cs.now) // An expired override alone should not cause a save.
	account := stored
	account.Overrides = model.MigrateOverrides(stored.Overrides, cs.planOf(&stored), cs.renames, cs.now)
	cs.addLosses(&stored, &account)
	for _, override := range stored.Overrides {
		if name := cs.renames.NewName(override.Rule); name != "" && name != override.Rule {
			cs.Effects.OverridesRenamed++
		}
	}
	if fields, changed := describe.CompareWithMoney(cs.money(), &stored, &account); changed {
		cs.saveAccount(model.Update, account, fields)
	}
}
