package control

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// AddOverride adds an override to an account's others.
func (c *Control) AddOverride(ctx context.Context, actor model.Actor, name string, override model.Override, expect Precondition) (model.Account, error) {
	return c.writeAccount(ctx, actor, name, expect, func(d *draft, account model.Account) (model.Account, error) {
		return d.addOverride(ctx, account, override)
	})
}

// TopUp adds an amount to a quota until its current period ends.
func (c *Control) TopUp(ctx context.Context, actor model.Actor, name, rule string, amount int64, expect Precondition) (model.Account, error) {
	return c.writeAccount(ctx, actor, name, expect, func(d *draft, account model.Account) (model.Account, error) {
		return c.topUp(ctx, d, account, rule, amount)
	})
}

func (c *Control) writeAccount(
	ctx context.Context, actor model.Actor, name string, expect Precondition, edit func(*draft, model.Account) (model.Account, error),
) (saved model.Account, _ error) {
	_, err := c.write(ctx, actor, func(d *draft) error {
		account, err := d.account(ctx, name, expect)
		if err == nil {
			saved, err = edit(d, account)
		}
		return err
	})
	return saved, err
}

func (d *draft) addOverride(ctx context.Context, account model.Account, override model.Override) (model.Account, error) {
	if err := override.Normalize(d.planOf(&account), account.Calendar().Location); err != nil {
		return account, err
	}
	if active, _ := model.ActiveOverrides([]model.Override{override}, d.now); len(active) == 0 {
		return account, model.Invalid("expires_at", "must be in the future")
	}
	overrides := model.WithOverride(account.Overrides, override, d.now)
	if override.TopUp { // it has been paid for, so it cannot wait for an upgrade to finish
		older, err := d.tx.InstancesLacking(ctx, model.SeparateTopUps)
		if err != nil {
			return account, err
		}
		if len(older) > 0 {
			overrides = model.MergeExtras(overrides)
		}
	}
	return d.putAccount(account, model.AccountChange{Overrides: model.Present(overrides)}, nil, "")
}

// topUp asks the counter when its period ends: after a change of anchor, the
// calendar would not know.
func (c *Control) topUp(ctx context.Context, d *draft, account model.Account, rule string, amount int64) (model.Account, error) {
	quota, err := d.planOf(&account).Quota(rule, amount)
	if err != nil {
		return account, err
	}
	subject, err := c.subjectOf(model.Scope{AccountID: account.ID})
	if err != nil {
		return account, err
	}
	standing, err := c.standing(ctx, subject, model.Caller{}, quota.Name)
	if err != nil {
		return account, err
	}
	end := c.Now().Add(time.Duration(standing.ResetAfter) * time.Millisecond).Round(time.Second)
	saved, err := d.tx.CheckpointsOf(ctx, []int64{account.ID}, end)
	if err != nil {
		return account, err
	}
	for _, key := range saved { // a quota per key has a counter for each, and none of the account's
		keepsItsEnd := key.KeyID != 0 && key.Charged > key.Refunded
		if keepsItsEnd && key.Rule == model.Fold(quota.Name) && key.Period == string(quota.Window) && key.EndsAt.After(end) {
			end = key.EndsAt
		}
	}
	return d.addOverride(ctx, account, model.Override{Rule: quota.Name, Extra: &amount, ExpiresAt: model.DateTimeOf(end), TopUp: true})
}

func (d *draft) planOf(account *model.Account) *model.Plan {
	plan := d.plans[model.Fold(account.Plan)]
	return &plan.Plan
}
