package control

import (
	"context"
	"time"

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

// TopUp adds an amount to a quota until its current period ends.
func (c *Control) TopUp(
	ctx context.Context, actor model.Actor, name string, topUp model.TopUp, precondition Precondition,
) (saved model.Account, err error) {
	_, err = c.writeAccount(ctx, actor, name, precondition, func(cs *changeSet, account model.Account) error {
		saved, err = c.topUp(ctx, cs, account, topUp)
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
		older, err := cs.tx.InstancesLacking(ctx, model.SeparateTopUps)
		if err != nil {
			return account, err
		}
		if len(older) > 0 {
			overrides = model.MergeExtras(overrides)
		}
	}
	return cs.putAccount(account, model.AccountChange{Overrides: model.Present(model.OverrideInputs(overrides, cs.planOf(&account)))}, nil, "")
}

// topUp takes the end of the period from the counter, because the calendar gives a different time after
// a change of billing anchor.
func (c *Control) topUp(ctx context.Context, cs *changeSet, account model.Account, topUp model.TopUp) (model.Account, error) {
	quota, err := topUp.Quota(cs.planOf(&account), cs.currency)
	if err != nil {
		return account, err
	}
	subject, err := c.subjectOf(model.Scope{AccountID: account.ID})
	if err != nil {
		return account, err
	}
	standing, err := c.Enforcer.Standing(ctx, subject, model.Caller{}, quota, topUp.Label)
	if err != nil {
		return account, err
	}
	end := c.Now().Add(time.Duration(standing.ResetAfter) * time.Millisecond).Round(time.Second)
	checkpoints, err := cs.tx.CheckpointsOf(ctx, []int64{account.ID}, end)
	if err != nil {
		return account, err
	}
	// A quota per key has no account counter, so use the latest end among the keys that have usage.
	for _, saved := range checkpoints {
		isUsedKey := saved.KeyID != 0 && saved.Charged > saved.Refunded
		if isUsedKey && saved.Quota().Rule == model.Fold(quota.Name) && saved.Period == string(quota.Window) && saved.EndsAt.After(end) {
			end = saved.EndsAt
		}
	}
	return cs.addOverride(ctx, account, model.OverrideInput{
		Rule: quota.Name, Extra: topUp.Amount, Override: model.Override{Label: topUp.Label, ExpiresAt: model.DateTimeOf(end), TopUp: true},
	})
}

func (cs *changeSet) planOf(account *model.Account) *model.Plan {
	plan := cs.plans[model.Fold(account.Plan)]
	return &plan.Plan
}
