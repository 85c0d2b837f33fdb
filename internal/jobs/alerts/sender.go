package alerts

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// lease outlasts an attempt and its saving, with room for clocks that differ.
const lease = 2 * time.Minute

// Sender delivers events to webhooks, each at least once.
type Sender struct {
	DB *postgres.DB
	// CheckAddress returns an error for an address that webhooks may not reach.
	CheckAddress func(netip.Addr) error
	Now          func() time.Time
	Log          *slog.Logger
}

// Run delivers until ctx ends, and then finishes the attempts in hand. Each
// webhook has a goroutine to itself, so a slow one holds up no other.
func (c *Sender) Run(ctx context.Context) {
	var (
		client  = newClient(c.CheckAddress)
		workers sync.WaitGroup
		busy    sync.Map
	)
	defer client.CloseIdleConnections()
	defer workers.Wait()
	dispatch := func(ctx context.Context) error {
		due, err := c.DB.WebhooksDue(ctx, c.Now())
		for _, webhookID := range due {
			if _, taken := busy.LoadOrStore(webhookID, true); !taken {
				workers.Go(func() {
					defer busy.Delete(webhookID)
					c.drain(ctx, client, webhookID)
				})
			}
		}
		return err
	}
	periodic.Job{Do: dispatch, ErrorMessage: "cannot look for deliveries"}.Run(ctx, c.Log)
}

func (c *Sender) drain(ctx context.Context, client *http.Client, webhookID int64) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		if more, err = c.deliverNext(context.WithoutCancel(ctx), client, webhookID); err != nil {
			c.Log.Error("cannot keep track of a delivery; it will be tried again", "cause", err)
			return
		}
	}
}

func (c *Sender) deliverNext(ctx context.Context, client *http.Client, webhookID int64) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 2*answerTimeout)
	defer cancel()
	claim, err := c.DB.ClaimDelivery(ctx, webhookID, c.Now(), lease)
	if claim == nil || err != nil {
		return false, err
	}
	result := attempt(ctx, client, claim, c.Now)
	switch {
	case result.StatusCode == http.StatusGone:
		err = c.disable(ctx, claim)
	case !result.RetryAt.IsZero():
		err = c.DB.PauseWebhook(ctx, claim, result.RetryAt)
	}
	if err != nil {
		return true, err
	}
	recordAttempt(&claim.Delivery, result)
	return true, c.DB.SaveAttempt(ctx, claim)
}

// disable disables a claim's webhook, unless an operator has changed it during the attempt.
// It does not wait for older instances to leave: they only go on getting 410.
func (c *Sender) disable(ctx context.Context, claim *postgres.Claim) error {
	return c.DB.Write(ctx, func(tx *postgres.Tx) error {
		stored, err := tx.Webhook(ctx, claim.Webhook)
		switch {
		case errors.Is(err, model.ErrNotFound):
			return nil
		case err != nil:
			return err
		case stored.URL != claim.URL || stored.Disabled:
			return nil
		}
		stored.Disabled = true
		if err := tx.SaveWebhook(ctx, stored.Webhook); err != nil {
			return err
		}
		c.Log.Warn("a webhook answered 410 Gone, and is disabled", "webhook", stored.Name)
		return tx.Audit(ctx, model.Actor{Name: "Quotaline"}, c.Now().UTC().Truncate(time.Second), []model.Change{{
			Action: model.Update, Kind: model.KindWebhook, Name: stored.Name,
			Fields: []model.FieldChange{{Field: "disabled", To: "yes, since it answered 410 Gone"}},
		}})
	})
}
