package api

import (
	"context"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// WebhookPath names a webhook.
type WebhookPath struct {
	Webhook string `path:"webhook"`
}

type createWebhookInput struct {
	Body struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	}
}

type webhookWriteInput struct {
	WebhookPath
	Conditional
}

type updateWebhookInput struct {
	WebhookPath
	Conditional
	Body model.WebhookChange
}

type webhookPageInput struct {
	WebhookPath
	Paging
}

type webhookWithSecret struct {
	model.Webhook
	Secret string `json:"secret" doc:"The key that signs the deliveries; it is shown only once"`
}

func (h *Handler) registerWebhooks() {
	handle(h, admins, operation("GET /webhooks", "list-webhooks", "List the webhooks"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.WebhookSummary]], error) {
			return replyWith(h.Report.Webhooks(ctx, actor, in.page()))
		})

	handle(h, admins, createOperation("POST /webhooks", "create-webhook", "Create a webhook"),
		func(ctx context.Context, actor model.Actor, in *createWebhookInput) (*replyWithETag[webhookWithSecret], error) {
			webhook, secret, err := h.Control.CreateWebhook(ctx, actor, in.Body.Name, in.Body.URL)
			return withETag(webhookWithSecret{webhook, secret}, webhook.Revision()), err
		})

	handle(h, admins, operation("GET /webhooks/{webhook}", "get-webhook", "Read a webhook"),
		func(ctx context.Context, actor model.Actor, in *WebhookPath) (*replyWithETag[model.WebhookSummary], error) {
			webhook, err := h.Report.Webhook(ctx, actor, in.Webhook)
			return withETag(webhook, webhook.Revision()), err
		})

	handle(h, admins, operation("PATCH /webhooks/{webhook}", "update-webhook", "Change a webhook's URL, or enable or disable it"),
		func(ctx context.Context, actor model.Actor, in *updateWebhookInput) (*replyWithETag[model.Webhook], error) {
			webhook, err := h.Control.UpdateWebhook(ctx, actor, in.Webhook, in.Body, in.IfMatch)
			return withETag(webhook, webhook.Revision()), err
		})

	handle(h, admins, operation("DELETE /webhooks/{webhook}", "delete-webhook", "Delete a webhook with its deliveries"),
		func(ctx context.Context, actor model.Actor, in *webhookWriteInput) (*struct{}, error) {
			return nil, h.Control.DeleteWebhook(ctx, actor, in.Webhook, in.IfMatch)
		})

	test := operation("POST /webhooks/{webhook}/test", "test-webhook", "Send a test event; the list of deliveries shows the result")
	test.DefaultStatus = http.StatusAccepted
	handle(h, admins, test, func(ctx context.Context, actor model.Actor, in *webhookWriteInput) (*reply[model.Event], error) {
		return replyWith(h.Control.TestWebhook(ctx, actor, in.Webhook, in.IfMatch))
	})

	handle(h, admins, operation("GET /webhooks/{webhook}/deliveries", "list-deliveries", "List a webhook's deliveries, newest first"),
		func(ctx context.Context, actor model.Actor, in *webhookPageInput) (*reply[report.List[model.Delivery]], error) {
			return replyWith(h.Report.Deliveries(ctx, actor, in.Webhook, in.page()))
		})
}
