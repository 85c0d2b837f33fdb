package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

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
