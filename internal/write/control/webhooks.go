package control

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// CreateWebhook creates a webhook, which receives only later events, and returns its signing secret.
func (c *Control) CreateWebhook(ctx context.Context, actor model.Actor, name, url string) (webhook model.Webhook, secret string, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		webhook, secret = model.Webhook{Name: name, URL: url, CreatedAt: cs.now}, newSigningSecret()
		if err := webhook.Normalize(c.CheckWebhookAddress); err != nil {
			return err
		}
		others, err := cs.tx.Webhooks(ctx, model.ListParams{})
		if err != nil {
			return err
		}
		if len(others) >= model.MaxWebhooks {
			return model.Invalid("", fmt.Sprintf("at most %d webhooks are allowed; delete one first", model.MaxWebhooks))
		}
		added, err := cs.tx.AddWebhook(ctx, webhook, secret)
		if err != nil {
			return err
		}
		if !added {
			return model.NewError(model.ErrConflict, fmt.Sprintf("a webhook named %q already exists", webhook.Name))
		}
		cs.record(model.Create, model.KindWebhook, webhook.Name, describe.Diff(nil, &webhook))
		return nil
	})
	return webhook, secret, err
}

// UpdateWebhook changes a webhook's URL, for its pending deliveries too, or
// enables or disables it.
func (c *Control) UpdateWebhook(
	ctx context.Context, actor model.Actor, name string, change model.WebhookChange, precondition Precondition,
) (saved model.Webhook, err error) {
	err = c.writeWebhook(ctx, actor, name, precondition, func(cs *changeSet, stored model.Webhook) error {
		if saved, err = stored.WithChange(change, c.CheckWebhookAddress); err != nil {
			return err
		}
		fields, changed := describe.Compare(&stored, &saved)
		if !changed {
			return nil
		}
		if err := cs.tx.UseFeatures(ctx, saved.Features()...); err != nil {
			return err
		}
		cs.record(model.Update, model.KindWebhook, saved.Name, fields)
		return cs.tx.SaveWebhook(ctx, saved)
	})
	return saved, err
}

// DeleteWebhook deletes a webhook with its deliveries, pending or not.
func (c *Control) DeleteWebhook(ctx context.Context, actor model.Actor, name string, precondition Precondition) error {
	return c.writeWebhook(ctx, actor, name, precondition, func(cs *changeSet, webhook model.Webhook) error {
		cs.record(model.Delete, model.KindWebhook, webhook.Name, describe.Diff(&webhook, nil))
		return cs.tx.DeleteWebhook(ctx, webhook.ID)
	})
}

// TestWebhook queues a test event for this webhook only. The result appears in the delivery log.
func (c *Control) TestWebhook(ctx context.Context, actor model.Actor, name string, precondition Precondition) (test model.Event, err error) {
	err = c.writeWebhook(ctx, actor, name, precondition, func(cs *changeSet, webhook model.Webhook) (err error) {
		if webhook.Disabled {
			return model.NewError(model.ErrConflict, fmt.Sprintf("the webhook %q is disabled; enable it first", webhook.Name))
		}
		cs.record(model.Test, model.KindWebhook, webhook.Name, nil)
		test = model.Event{Type: model.WebhookTest, At: cs.now, Data: model.EventData{Summary: "A test of the webhook " + webhook.Name}}
		test.ID, err = cs.tx.QueueTest(ctx, webhook.ID, test)
		return err
	})
	return test, err
}

func (c *Control) writeWebhook(
	ctx context.Context, actor model.Actor, name string, precondition Precondition, edit func(*changeSet, model.Webhook) error,
) error {
	_, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		stored, err := cs.tx.Webhook(ctx, name)
		if err != nil {
			return err
		}
		if err := precondition.check(model.KindWebhook, stored.Revision()); err != nil {
			return err
		}
		return edit(cs, stored.Webhook)
	})
	return err
}

// newSigningSecret returns a secret in the format of the Standard Webhooks specification.
func newSigningSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
