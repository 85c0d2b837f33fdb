package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Events lists an account's events, newest first. The name "" selects all accounts.
func (r *Report) Events(ctx context.Context, actor model.Actor, accountName string, params model.ListParams) (List[model.Event], error) {
	accountID, err := r.accountFilter(ctx, actor, accountName)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.Event, error) {
		return r.DB.Events(ctx, accountID, params)
	})
}

// Webhooks lists the webhooks by name. A URL may hold a credential, so only
// admins read anything about webhooks.
func (r *Report) Webhooks(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.WebhookSummary], error) {
	return list(ctx, actor.MayAdminister(), params, r.DB.Webhooks)
}

// Webhook returns the webhook of that name.
func (r *Report) Webhook(ctx context.Context, actor model.Actor, name string) (model.WebhookSummary, error) {
	if err := actor.MayAdminister(); err != nil {
		return model.WebhookSummary{}, err
	}
	return r.DB.Webhook(ctx, name)
}

// Deliveries lists a webhook's deliveries, newest first.
func (r *Report) Deliveries(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[model.Delivery], error) {
	webhook, err := r.Webhook(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.Delivery, error) {
		return r.DB.Deliveries(ctx, webhook.ID, params)
	})
}

// MailLog lists the messages of the last days, newest first. Like the webhooks' deliveries, it is for admins.
func (r *Report) MailLog(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.Mail], error) {
	return list(ctx, actor.MayAdminister(), params, r.DB.MailLog)
}
