package alerts

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// deliverNext attempts the next delivery to a webhook. It finishes the attempt even if ctx ends.
func (s *Sender) deliverNext(ctx context.Context, client *http.Client, webhookID int64) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*responseTimeout)
	defer cancel()
	claim, err := s.DB.ClaimDelivery(ctx, webhookID, s.Now(), claimLease)
	if claim == nil || err != nil {
		return false, err
	}
	result := attemptDelivery(ctx, client, claim, s.Now)
	switch {
	case result.StatusCode == http.StatusGone:
		err = s.disable(ctx, claim)
	case !result.RetryAt.IsZero():
		err = s.DB.PauseWebhook(ctx, claim, result.RetryAt)
	}
	if err != nil {
		return true, err
	}
	recordAttempt(&claim.DeliveryState, result, claim.Event.Type == model.WebhookTest || result.StatusCode == http.StatusGone)
	return true, s.DB.SaveDeliveryAttempt(ctx, claim)
}

// disable disables a claim's webhook, unless an operator has changed it during the attempt. It does not
// wait until every instance supports disabled webhooks, because an older instance merely keeps getting 410.
func (s *Sender) disable(ctx context.Context, claim *postgres.DeliveryClaim) error {
	return s.DB.Write(ctx, func(tx *postgres.Tx) error {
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
		s.Log.Warn("a webhook answered 410 Gone, and is disabled", "webhook", stored.Name)
		return tx.Audit(ctx, model.Actor{Name: "Quotaline"}, s.Now().UTC().Truncate(time.Second), []model.Change{{
			Action: model.Update, Kind: model.KindWebhook, Name: stored.Name,
			Fields: []model.FieldChange{{Field: "disabled", To: "yes, since it answered 410 Gone"}},
		}})
	})
}
