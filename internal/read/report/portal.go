package report

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// Settings returns the settings, none of which is a secret.
func (r *Report) Settings(ctx context.Context) (model.Settings, error) {
	return r.DB.Settings(ctx)
}

// IsDemo reports whether the data is a demo's. Anyone may know.
func (r *Report) IsDemo(ctx context.Context) (bool, error) {
	installation, err := r.DB.Installation(ctx)
	return installation.Demo, err
}

// ListedPlans returns the plans that the portal offers, without their shadow rules.
// They are no secret from anyone who may read an account.
func (r *Report) ListedPlans(ctx context.Context, _ Subject) ([]model.PlanVersion, error) {
	plans, err := r.DB.Plans(ctx, model.Page{})
	for i := range plans {
		plans[i].Plan = *plans[i].Enforced()
	}
	return slices.DeleteFunc(plans, func(p model.PlanVersion) bool { return !p.Listed }), err
}

// KeyCount counts an account's keys against its plan's max_keys.
func (r *Report) KeyCount(ctx context.Context, account Subject) (model.KeyCount, error) {
	keys, err := r.DB.KeysOf(ctx, []int64{account.Account().ID}, model.Page{})
	return model.CountKeys(account.Account(), account.Plan(), keys, r.Now()), err
}

// Requests lists an account's requests, or for the name "" everyone's: the
// pending ones first, and the newest first among each.
func (r *Report) Requests(ctx context.Context, actor model.Actor, accountName string, page model.Page) (List[model.Request], error) {
	account, err := model.Account{}, actor.MayView()
	if accountName != "" {
		account, err = r.Account(ctx, actor, accountName)
	}
	return list(ctx, err, page, func(ctx context.Context, page model.Page) ([]model.Request, error) {
		return r.DB.Requests(ctx, account.ID, page)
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
