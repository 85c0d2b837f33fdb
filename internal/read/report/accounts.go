package report

import (
	"cmp"
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Accounts lists the accounts, sorted by name or by "newest", "plan" or "cost".
func (r *Report) Accounts(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.AccountSummary], error) {
	return list(ctx, actor.MayViewAccounts(), params, func(ctx context.Context, params model.ListParams) ([]model.AccountSummary, error) {
		accounts, err := r.DB.Accounts(ctx, r.Now(), params)
		if err != nil {
			return nil, err
		}
		totals, err := r.Bills.RunningTotals(ctx, accounts)
		summaries := make([]model.AccountSummary, len(totals))
		for i, total := range totals {
			summaries[i] = model.AccountSummary{Account: accounts[i], Tally: total.Tally}
		}
		return summaries, err
	})
}

// Account returns the named account. Only an actor who may read it learns whether it exists.
func (r *Report) Account(ctx context.Context, actor model.Actor, name string) (model.Account, error) {
	account, err := r.DB.Account(ctx, name)
	if err := cmp.Or(actor.MayRead(model.Scope{AccountID: account.ID}), err); err != nil {
		return model.Account{}, err
	}
	return account, nil
}

// accountFilter returns the ID of the named account. For the name "" it returns 0, which selects all accounts.
func (r *Report) accountFilter(ctx context.Context, actor model.Actor, name string) (int64, error) {
	if name == "" {
		return 0, actor.MayView()
	}
	account, err := r.Account(ctx, actor, name)
	return account.ID, err
}

// Requests lists an account's upgrade requests, pending first and then newest first. The name ""
// selects all accounts.
func (r *Report) Requests(ctx context.Context, actor model.Actor, accountName string, params model.ListParams) (List[model.Request], error) {
	accountID, err := r.accountFilter(ctx, actor, accountName)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.Request, error) {
		return r.DB.Requests(ctx, accountID, params)
	})
}

// Request returns the request with that id.
func (r *Report) Request(ctx context.Context, actor model.Actor, id int64) (model.Request, error) {
	if err := actor.MayView(); err != nil {
		return model.Request{}, err
	}
	return r.DB.Request(ctx, id)
}

// PendingRequests counts the requests that wait for an operator.
func (r *Report) PendingRequests(ctx context.Context, actor model.Actor) (int64, error) {
	if err := actor.MayView(); err != nil {
		return 0, err
	}
	return r.DB.CountPendingRequests(ctx)
}

// People lists who can sign in to the actor's account by email, and who has been invited to.
func (r *Report) People(ctx context.Context, actor model.Actor) ([]model.Person, error) {
	if err := actor.MayManagePeople(); err != nil {
		return nil, err
	}
	return r.DB.People(ctx, actor.Scope.AccountID, r.Now())
}

// OwnAccounts lists the accounts of a customer who signed in by email.
func (r *Report) OwnAccounts(ctx context.Context, actor model.Actor) ([]model.Account, error) {
	if err := actor.MayManagePeople(); err != nil {
		return nil, err
	}
	return r.DB.AccountsWithEmail(ctx, actor.Email)
}

// HasSeveralAccounts reports whether the actor has signed in by email, and could switch to another account.
func (r *Report) HasSeveralAccounts(ctx context.Context, actor model.Actor) (bool, error) {
	if actor.Email == "" {
		return false, nil
	}
	return r.DB.HasSeveralAccounts(ctx, actor.Email)
}
