package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// counterOwners holds the plans, accounts and keys that a list of counters refers to, by folded name.
type counterOwners struct {
	plans    map[string]model.PlanVersion
	accounts map[string]model.Account
	keyIDs   map[keyOfAccount]int64
	currency model.Currency
}

type keyOfAccount struct {
	accountID int64
	name      string
}

// loadOwners reads the owners of the counters, and then syncs the catalog so that it has them too.
func (c *Control) loadOwners(ctx context.Context, list []CounterValue) (counterOwners, error) {
	names := make([]string, len(list))
	for i := range list {
		names[i] = list[i].Account
	}
	owners := counterOwners{keyIDs: map[keyOfAccount]int64{}}
	err := c.DB.Snapshot(ctx, func(q postgres.Queries) error {
		plans, err := q.Plans(ctx, model.ListParams{})
		if err != nil {
			return err
		}
		owners.plans = plansByName(plans)
		if owners.currency, err = q.Currency(ctx); err != nil {
			return err
		}
		accounts, err := q.AccountsNamed(ctx, names)
		if err != nil {
			return err
		}
		owners.accounts = accountsByName(accounts)
		var accountIDs []int64
		for _, value := range list {
			if value.Key != "" {
				accountIDs = append(accountIDs, owners.accounts[model.Fold(value.Account)].ID)
			}
		}
		keys, err := q.KeysOf(ctx, accountIDs, model.ListParams{})
		for _, key := range keys {
			owners.keyIDs[keyOfAccount{key.AccountID, model.Fold(key.Name)}] = key.ID
		}
		return err
	})
	if err != nil {
		return owners, err
	}
	return owners, c.Catalog.Sync(ctx)
}

func (o counterOwners) scopeOf(c Counter, precondition Precondition) (model.Scope, error) {
	if c.Account == "" {
		return o.planScope(c, precondition)
	}
	return o.accountScope(c, precondition)
}

func (o counterOwners) planScope(c Counter, precondition Precondition) (model.Scope, error) {
	plan, exists := o.plans[model.Fold(c.Plan)]
	switch {
	case c.Plan == "":
		return model.Scope{}, model.Invalid("account", "is required unless plan is set")
	case !exists:
		return model.Scope{}, model.NotFound(model.KindPlan, c.Plan)
	case c.Key != "":
		return model.Scope{}, model.Invalid("key", "belongs to an account; use that account's counters")
	}
	return model.Scope{Plan: model.Fold(plan.Name)}, precondition.check(model.KindPlan, plan.Revision)
}

func (o counterOwners) accountScope(c Counter, precondition Precondition) (model.Scope, error) {
	account, exists := o.accounts[model.Fold(c.Account)]
	keyID, keyExists := o.keyIDs[keyOfAccount{account.ID, model.Fold(c.Key)}]
	switch {
	case c.Plan != "":
		return model.Scope{}, model.Invalid("plan", "cannot be combined with account")
	case !exists:
		return model.Scope{}, model.NotFound(model.KindAccount, c.Account)
	case c.Key != "" && !keyExists:
		return model.Scope{}, model.NotFound(model.KindKey, c.Key)
	}
	return model.Scope{AccountID: account.ID, KeyID: keyID}, precondition.check(model.KindAccount, account.Revision)
}
