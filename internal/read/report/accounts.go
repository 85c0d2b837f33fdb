package report

import (
	"cmp"
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Accounts lists the accounts: by name, or by "newest", "plan" or "cost".
func (r *Report) Accounts(ctx context.Context, actor model.Actor, page model.Page) (List[model.AccountSummary], error) {
	return list(ctx, actor.MayView(), page, func(ctx context.Context, page model.Page) ([]model.AccountSummary, error) {
		return r.DB.Accounts(ctx, r.Now(), page)
	})
}

// Account returns the account of that name. Whether it exists is told only to
// those who could read it.
func (r *Report) Account(ctx context.Context, actor model.Actor, name string) (model.Account, error) {
	account, err := r.DB.Account(ctx, name)
	if err := cmp.Or(actor.MayRead(model.Scope{AccountID: account.ID}), err); err != nil {
		return model.Account{}, err
	}
	return account, nil
}

// BillingTotals lists an account's billing periods that have usage, newest first.
func (r *Report) BillingTotals(ctx context.Context, actor model.Actor, name string, page model.Page) (List[model.BillingTotal], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, page, func(ctx context.Context, page model.Page) ([]model.BillingTotal, error) {
		return r.DB.BillingTotals(ctx, account.ID, page)
	})
}
