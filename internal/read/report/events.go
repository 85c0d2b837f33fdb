package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// shownEvents bounds the events on an account's page.
const shownEvents = 3

// Events lists an account's events, or for the name "" everyone's, newest first.
func (r *Report) Events(ctx context.Context, actor model.Actor, accountName string, page model.Page) (List[model.Event], error) {
	account, err := model.Account{}, actor.MayView()
	if accountName != "" {
		account, err = r.Account(ctx, actor, accountName)
	}
	return list(ctx, err, page, func(ctx context.Context, page model.Page) ([]model.Event, error) {
		return r.DB.Events(ctx, account.ID, page)
	})
}

// latestEvents returns none for a key, whose holder must not learn of the others.
func (r *Report) latestEvents(ctx context.Context, subject Subject) ([]model.Event, error) {
	if subject.Key() != nil {
		return nil, nil
	}
	return r.DB.Events(ctx, subject.Account().ID, model.Page{Limit: shownEvents})
}

// Webhooks lists the webhooks by name. A URL may hold a credential, so only
// admins read anything about webhooks.
func (r *Report) Webhooks(ctx context.Context, actor model.Actor, page model.Page) (List[model.WebhookSummary], error) {
	return list(ctx, actor.MayAdminister(), page, r.DB.Webhooks)
}

// Webhook returns the webhook of that name.
func (r *Report) Webhook(ctx context.Context, actor model.Actor, name string) (model.WebhookSummary, error) {
	if err := actor.MayAdminister(); err != nil {
		return model.WebhookSummary{}, err
	}
	return r.DB.Webhook(ctx, name)
}

// Deliveries lists a webhook's deliveries, newest first.
func (r *Report) Deliveries(ctx context.Context, actor model.Actor, name string, page model.Page) (List[model.Delivery], error) {
	webhook, err := r.Webhook(ctx, actor, name)
	return list(ctx, err, page, func(ctx context.Context, page model.Page) ([]model.Delivery, error) {
		return r.DB.Deliveries(ctx, webhook.ID, page)
	})
}
