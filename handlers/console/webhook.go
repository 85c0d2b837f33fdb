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
	Help: "It is sent nothing, and its pending deliveries are given up. Clear this to enable it again.",
}

func (c console) registerWebhooks(admins page.Routes) {
	admins.Page("/webhooks", c.listWebhooks)
	admins.Task("/new/webhook", c.createWebhook)
	admins.Live("/webhooks/:webhook", c.showWebhook)
	admins.Task("/webhooks/:webhook/edit", c.editWebhook)
	admins.Task("/webhooks/:webhook/delete", c.deleteWebhook)
	admins.Act("/webhooks/:webhook/test", c.testWebhook)
}

func (c console) listWebhooks(v *page.Visit) (templ.Component, error) {
	webhooks, err := c.Report.Webhooks(v, v.Actor, v.Listing())
	return page.ListOf(v, webhooks, consoleui.WebhookList).View, err
}

func (c console) showWebhook(v *page.Visit) (templ.Component, error) {
	webhook, err := c.Report.Webhook(v, v.Actor, v.Param("webhook"))
	if err != nil {
		return nil, err
	}
	deliveries, err := c.Report.Deliveries(v, v.Actor, webhook.Name, v.Listing())
	return consoleui.Webhook{
		Frame: v.Frame, Webhook: webhook.Webhook, Listing: ui.ListingOf(v.URL, v.Listing(), deliveries), Deliveries: deliveries.Items,
	}.Page(), err
}

func (c console) createWebhook(v *page.Visit) (page.Task, error) {
	return page.Task{
		Task: ui.Task{Title: "New webhook", Trail: consoleui.WebhookTrail(), Submit: "Create the webhook", Fields: []ui.Field{
			{Name: "name", Label: "Name", Placeholder: "support-desk", Focus: true}, webhookURLField,
		}},
		Unique: "name",
		Run: func(form *ui.Form) (page.Done, error) {
			webhook, secret, err := c.Control.CreateWebhook(v, v.Actor, form.Get("name"), form.Get("url"))
			return page.Done{Reveal: &ui.Revelation{
				Title: "The webhook " + webhook.Name + " is ready", Secret: secret,
				Advice: "Give it to a Standard Webhooks library in your receiver, to verify each delivery.",
				Next:   ui.Link{Label: "Go to the webhook", URL: consoleui.WebhookURL(webhook.Name)},
			}}, err
		},
	}, nil
}

func (c console) editWebhook(v *page.Visit) (page.Task, error) {
	webhook, err := c.Report.Webhook(v, v.Actor, v.Param("webhook"))
	return page.Task{
		Task: ui.Task{
			Title: "Edit the webhook", Trail: consoleui.WebhookTrail(webhook.Name), Submit: "Save",
			Fields: []ui.Field{webhookURLField, webhookDisabledField, page.Revision},
			Intro:  "Its secret stays, and pending deliveries go to the new URL.",
		},
		TargetID: fmt.Sprint(webhook.ID),
		Initial: url.Values{
			"url": {webhook.URL}, "disabled": {ui.CheckedText(webhook.Disabled)}, page.Revision.Name: {model.ETag(webhook.Revision())},
		},
		Run: func(form *ui.Form) (page.Done, error) {
			change := model.WebhookChange{URL: model.Present(form.Get("url")), Disabled: model.Present(form.Checked("disabled"))}
			_, err := c.Control.UpdateWebhook(v, v.Actor, webhook.Name, change, page.Expected(form))
			return page.Done{Next: consoleui.WebhookURL(webhook.Name), Message: "The webhook is saved."}, err
		},
	}, err
}

func (c console) deleteWebhook(v *page.Visit) (page.Task, error) {
	webhook, err := c.Report.Webhook(v, v.Actor, v.Param("webhook"))
	return page.Task{
		Task: ui.Task{
			Title: "Delete the webhook", Trail: consoleui.WebhookTrail(webhook.Name), Submit: "Delete " + webhook.Name, Danger: true,
			Intro: "Its delivery log goes with it, and pending deliveries are never sent. The events stay.",
		},
		TargetID: fmt.Sprint(webhook.ID),
		Run: func(*ui.Form) (page.Done, error) {
			return page.Done{Next: consoleui.Webhooks, Message: "The webhook is deleted."}, c.Control.DeleteWebhook(v, v.Actor, webhook.Name, "")
		},
	}, err
}

func (c console) testWebhook(v *page.Visit) (page.Done, error) {
	_, err := c.Control.TestWebhook(v, v.Actor, v.Param("webhook"), "")
	return page.Done{Next: consoleui.WebhookURL(v.Param("webhook")), Message: "You sent a test. Its result shows below."}, err
}
