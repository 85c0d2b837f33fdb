package control

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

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

func (c *Control) topUp(ctx context.Context, cs *changeSet, account model.Account, topUp model.TopUp) (model.Account, error) {
	quota, err := topUp.Quota(cs.planOf(&account), cs.currency)
	if err != nil {
		return account, err
	}
	end, err := c.topUpEnd(ctx, cs.tx.Queries, account.ID, quota, topUp.Label)
	if err != nil {
		return account, err
	}
	return cs.addOverride(ctx, account, model.OverrideInput{
		Rule: quota.Name, Extra: topUp.Amount, Override: model.Override{Label: topUp.Label, ExpiresAt: model.DateTimeOf(end), TopUp: true},
	})
}

// PreviewTopUp returns what adding an amount to one of an account's quotas would do now, and changes nothing.
func (c *Control) PreviewTopUp(
	ctx context.Context, actor model.Actor, account *model.Account, quota *model.Rule, label string, amount int64,
) (model.TopUpEffect, error) {
	if err := actor.MayAdminister(); err != nil {
		return model.TopUpEffect{}, err
	}
	end, err := c.topUpEnd(ctx, c.DB.Queries, account.ID, quota, label)
	active, _ := model.ActiveOverrides(account.Overrides, c.Now())
	return model.NewTopUpEffect(quota, active, model.Override{Rule: quota.Name, Label: label, Extra: &amount, ExpiresAt: model.DateTimeOf(end)}), err
}

// topUpEnd takes the end of the period from the counter, because the calendar gives a different time after
// a change of billing anchor.
func (c *Control) topUpEnd(ctx context.Context, q postgres.Queries, accountID int64, quota *model.Rule, label string) (time.Time, error) {
	subject, err := c.subjectOf(model.Scope{AccountID: accountID})
	if err != nil {
		return time.Time{}, err
	}
	standing, err := c.Enforcer.Standing(ctx, subject, model.Caller{}, quota, label)
	if err != nil {
		return time.Time{}, err
	}
	end := c.Now().Add(time.Duration(standing.ResetAfter) * time.Millisecond).Round(time.Second)
	checkpoints, err := q.CheckpointsOf(ctx, []int64{accountID}, end)
	// A quota per key has no account counter, so use the latest end among the keys that have usage.
	for _, saved := range checkpoints {
		isUsedKey := saved.KeyID != 0 && saved.Charged > saved.Refunded
		if isUsedKey && saved.Quota().Rule == model.Fold(quota.Name) && saved.Period == string(quota.Window) && saved.EndsAt.After(end) {
			end = saved.EndsAt
		}
	}
	return end, err
}
