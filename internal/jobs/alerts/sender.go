package alerts

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// claimLease is longer than making and saving an attempt, with a margin for clock skew.
const claimLease = 2 * time.Minute

// Sender delivers events to webhooks, each at least once.
type Sender struct {
	DB *postgres.DB
	// CheckAddress returns an error for an address that webhooks may not reach.
	CheckAddress func(netip.Addr) error
	Now          func() time.Time
	Log          *slog.Logger
}

// Run delivers events until ctx ends, and then finishes the attempts in progress. Each webhook has
// its own goroutine, so a slow webhook delays no other.
func (s *Sender) Run(ctx context.Context) {
	var (
		client  = newClient(s.CheckAddress)
		workers sync.WaitGroup
		busy    sync.Map
	)
	defer client.CloseIdleConnections()
	defer workers.Wait()
	dispatch := func(ctx context.Context) error {
		due, err := s.DB.WebhooksDue(ctx, s.Now())
		for _, webhookID := range due {
			if _, running := busy.LoadOrStore(webhookID, true); !running {
				workers.Go(func() {
					defer busy.Delete(webhookID)
					s.drain(ctx, client, webhookID)
				})
			}
		}
		return err
	}
	periodic.Job{Do: dispatch, ErrorMessage: "cannot list due deliveries"}.Run(ctx, s.Log)
}

func (s *Sender) drain(ctx context.Context, client *http.Client, webhookID int64) {
	for ctx.Err() == nil {
		found, err := s.deliverNext(context.WithoutCancel(ctx), client, webhookID)
		if err != nil {
			s.Log.Error("cannot update a delivery; it will be retried", "cause", err)
		}
		if err != nil || !found {
			return
		}
	}
}

func (s *Sender) deliverNext(ctx context.Context, client *http.Client, webhookID int64) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 2*responseTimeout)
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
	recordAttempt(&claim.Delivery, result)
	return true, s.DB.SaveAttempt(ctx, claim)
}

// disable disables a claim's webhook, unless an operator has changed it during the attempt. It does not
// wait until every instance supports disabled webhooks, because an older instance merely keeps getting 410.
func (s *Sender) disable(ctx context.Context, claim *postgres.Claim) error {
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
