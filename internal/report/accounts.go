package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Accounts lists the accounts by name.
func (r *Report) Accounts(ctx context.Context, actor model.Actor, page Page) (List[model.Account], error) {
	return list(ctx, actor.MayView(), page, r.DB.Accounts)
}

// Account returns the account of that name.
func (r *Report) Account(ctx context.Context, actor model.Actor, name string) (model.Account, error) {
	if err := actor.MayView(); err != nil {
		return model.Account{}, err
	}
	return r.DB.Account(ctx, name)
}

// BillingTotals lists an account's billing periods that have usage, newest first.
func (r *Report) BillingTotals(ctx context.Context, actor model.Actor, name string, page Page) (List[model.BillingTotal], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, page, func(ctx context.Context, page Page) ([]model.BillingTotal, error) {
		return r.DB.BillingTotals(ctx, account.ID, page)
	})
}
