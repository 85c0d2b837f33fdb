package console

import (
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var webhookURLField = ui.Field{
	Name: "url", Label: "URL", Placeholder: "https://example.com/hooks/quotaline",
	Help: "Each event is sent here as a signed POST. Redirects are not followed.",
}

var webhookDisabledField = ui.Field{
	Name: "disabled", Label: "Disabled", Kind: ui.Checkbox,
	Help: "It receives no events, and its pending deliveries are cancelled. Clear this to enable it again.",
}

func (c console) listWebhooks(req *page.Request) (templ.Component, error) {
	webhooks, err := c.Report.Webhooks(req, req.Actor, req.ListParams())
	return page.NewList(req, webhooks, consoleui.WebhookList).View, err
}

func (c console) showWebhook(req *page.Request) (templ.Component, error) {
	webhook, err := c.Report.Webhook(req, req.Actor, req.Param("webhook"))
	if err != nil {
		return nil, err
	}
	deliveries, err := c.Report.Deliveries(req, req.Actor, webhook.Name, req.ListParams())
	return consoleui.Webhook{
		Layout: req.Layout, Webhook: webhook.Webhook, Listing: ui.NewListing(req.URL, req.ListParams(), deliveries), Deliveries: deliveries.Items,
	}.Page(), err
}

func (c console) createWebhook(req *page.Request) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "New webhook", Breadcrumbs: consoleui.WebhookBreadcrumbs(), SubmitLabel: "Create the webhook", Fields: []ui.Field{
			{Name: "name", Label: "Name", Placeholder: "support-desk", Autofocus: true}, webhookURLField,
		}},
		UniqueField: "name",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			webhook, secret, err := c.Control.CreateWebhook(req, req.Actor, form.Get("name"), form.Get("url"))
			return page.Result{SecretPage: &ui.SecretPage{
				Title: "The webhook " + webhook.Name + " is ready", Secret: secret,
				Advice: "Give it to a Standard Webhooks library in your receiver, to verify each delivery.",
				Next:   ui.Link{Label: "Go to the webhook", URL: consoleui.WebhookURL(webhook.Name)},
			}}, err
		},
	}, nil
}

func (c console) editWebhook(req *page.Request) (page.FormPage, error) {
	webhook, err := c.Report.Webhook(req, req.Actor, req.Param("webhook"))
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Edit the webhook", Breadcrumbs: consoleui.WebhookBreadcrumbs(webhook.Name), SubmitLabel: "Save",
			Fields: []ui.Field{webhookURLField, webhookDisabledField, page.RevisionField},
			Intro:  "Its secret stays, and pending deliveries go to the new URL.",
		},
		TargetID: fmt.Sprint(webhook.ID),
		Initial: url.Values{
			"url": {webhook.URL}, "disabled": {ui.CheckboxValue(webhook.Disabled)}, page.RevisionField.Name: {model.ETag(webhook.Revision())},
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change := model.WebhookChange{URL: model.Present(form.Get("url")), Disabled: model.Present(form.Checked("disabled"))}
			_, err := c.Control.UpdateWebhook(req, req.Actor, webhook.Name, change, page.Precondition(form))
			return page.Result{Next: consoleui.WebhookURL(webhook.Name), Message: "The webhook was saved."}, err
		},
	}, err
}

func (c console) deleteWebhook(req *page.Request) (page.FormPage, error) {
	webhook, err := c.Report.Webhook(req, req.Actor, req.Param("webhook"))
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Delete the webhook", Breadcrumbs: consoleui.WebhookBreadcrumbs(webhook.Name), SubmitLabel: "Delete " + webhook.Name, Danger: true,
			Intro: "Its delivery log is deleted too, and pending deliveries are never sent. The events stay.",
		},
		TargetID: fmt.Sprint(webhook.ID),
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return page.Result{Next: consoleui.Webhooks, Message: "The webhook was deleted."}, c.Control.DeleteWebhook(req, req.Actor, webhook.Name, "")
		},
	}, err
}

func (c console) testWebhook(req *page.Request) (page.Result, error) {
	_, err := c.Control.TestWebhook(req, req.Actor, req.Param("webhook"), "")
	return page.Result{Next: consoleui.WebhookURL(req.Param("webhook")), Message: "You sent a test. Its result shows below."}, err
}
