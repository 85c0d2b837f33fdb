package control

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// CreateWebhook creates a webhook and returns its signing secret. It is sent the
// events from now on.
func (c *Control) CreateWebhook(ctx context.Context, actor model.Actor, name, url string) (webhook model.Webhook, secret string, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		webhook, secret = model.Webhook{Name: name, URL: url, CreatedAt: d.now}, model.NewSigningSecret()
		if err := webhook.Normalize(c.AllowPrivateWebhooks); err != nil {
			return err
		}
		others, err := d.tx.Webhooks(ctx, postgres.Page{})
		if err != nil {
			return err
		}
		if len(others) >= model.MaxWebhooks {
			return model.Invalid("", fmt.Sprintf("there can be at most %d webhooks; delete one first", model.MaxWebhooks))
		}
		added, err := d.tx.AddWebhook(ctx, webhook, secret)
		if err == nil && !added {
			return model.Refusal(model.ErrConflict, fmt.Sprintf("a webhook named %q exists", webhook.Name))
		}
		d.record(model.Create, model.KindWebhook, webhook.Name, model.Diff(nil, webhook.Facts()))
		return err
	})
	return webhook, secret, err
}

// MoveWebhook changes a webhook's URL, for its pending deliveries too.
func (c *Control) MoveWebhook(ctx context.Context, actor model.Actor, name, url string) (moved model.Webhook, err error) {
	err = c.writeWebhook(ctx, actor, name, func(d *draft, stored model.Webhook) error {
		moved = stored
		moved.URL = url
		if err := moved.Normalize(c.AllowPrivateWebhooks); err != nil {
			return err
		}
		if fields, changed := model.Compare(&stored, &moved); changed {
			d.record(model.Update, model.KindWebhook, moved.Name, fields)
		}
		return d.tx.SaveWebhook(ctx, moved)
	})
	return moved, err
}

// DeleteWebhook deletes a webhook with its deliveries, pending or not.
func (c *Control) DeleteWebhook(ctx context.Context, actor model.Actor, name string) error {
	return c.writeWebhook(ctx, actor, name, func(d *draft, webhook model.Webhook) error {
		d.record(model.Delete, model.KindWebhook, webhook.Name, model.Diff(webhook.Facts(), nil))
		return d.tx.DeleteWebhook(ctx, webhook.ID)
	})
}

// TestWebhook queues an event for this webhook alone. It takes the way of any
// other, and the delivery log tells what came of it.
func (c *Control) TestWebhook(ctx context.Context, actor model.Actor, name string) (test model.Event, err error) {
	err = c.writeWebhook(ctx, actor, name, func(d *draft, webhook model.Webhook) (err error) {
		d.record(model.Test, model.KindWebhook, webhook.Name, nil)
		test = model.Event{Type: model.WebhookTest, At: d.now, Data: model.EventData{Summary: "A test of the webhook " + webhook.Name}}
		test.ID, err = d.tx.QueueTest(ctx, webhook.ID, test)
		return err
	})
	return test, err
}

func (c *Control) writeWebhook(ctx context.Context, actor model.Actor, name string, edit func(*draft, model.Webhook) error) error {
	_, err := c.write(ctx, actor, func(d *draft) error {
		stored, err := d.tx.Webhook(ctx, name)
		if err != nil {
			return err
		}
		return edit(d, stored.Webhook)
	})
	return err
}
