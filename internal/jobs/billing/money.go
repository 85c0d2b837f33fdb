package billing

import (
	"cmp"
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// readWithMoney is like [Service.read], for lines that also need their spend, balance and overage.
func (s *Service) readWithMoney(ctx context.Context, q postgres.Queries, accounts []model.Account, within model.Period, selected selector) ([]entry, error) {
	entries, err := s.read(ctx, q, accounts, within, selected)
	open, since := s.openEntries(entries)
	if err != nil || len(open) == 0 {
		return entries, err
	}
	ids := accountIDsOf(open)
	currency, currencyErr := q.Currency(ctx)
	allVersions, versionsErr := q.PlanVersionsSince(ctx, since)
	overrides, overridesErr := q.FormerOverrides(ctx, ids, since)
	credits, creditsErr := q.CreditsSince(ctx, ids, since)
	balances, balancesErr := q.Balances(ctx, ids)

	versions, spent := map[string][]model.PlanVersion{}, map[int64]int64{}
	for _, version := range allVersions {
		versions[model.Fold(version.Name)] = append(versions[model.Fold(version.Name)], version)
	}
	for _, stored := range balances {
		spent[stored.AccountID] = stored.Charged - stored.Refunded
	}
	for _, e := range open {
		id := e.Account.ID
		if e.balance != nil {
			spent[id] = e.balance.Spent()
		}
		e.Money = &model.MoneySources{
			Currency: currency, Versions: versions, FormerOverrides: overrides[id], Periods: e.recorded, Credits: credits[id], Spent: spent[id],
		}
	}
	return entries, cmp.Or(currencyErr, versionsErr, overridesErr, creditsErr, balancesErr)
}
