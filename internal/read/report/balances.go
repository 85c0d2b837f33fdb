package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Currency returns the currency of all money.
func (r *Report) Currency(ctx context.Context) (model.Currency, error) {
	return r.DB.Currency(ctx)
}

// Balance returns an account's balance.
func (r *Report) Balance(ctx context.Context, actor model.Actor, name string) (model.Balance, error) {
	account, err := r.Account(ctx, actor, name)
	if err != nil {
		return model.Balance{}, err
	}
	return r.liveBalance(ctx, &account)
}

func (r *Report) liveBalance(ctx context.Context, account *model.Account) (model.Balance, error) {
	balances, err := r.Checkpoints.Balances(ctx, []*model.Account{account})
	if err != nil {
		return model.Balance{}, err
	}
	return balances[0], nil
}

// Credits lists an account's credits, newest first.
func (r *Report) Credits(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[model.Credit], error) {
	account, err := r.Account(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.Credit, error) {
		return r.DB.Credits(ctx, account.ID, params)
	})
}

// IsCurrencyFixed reports whether money has been stored, after which the currency cannot change.
func (r *Report) IsCurrencyFixed(ctx context.Context) (bool, error) {
	return r.DB.HasUsedFeature(ctx, model.FeatureMoney)
}
