package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"
)

const (
	maxEventBytes = 1 << 20
	eventTimeout  = 15 * time.Second
)

// errUnusable marks an event that would fail in the same way however often Stripe sent it.
var errUnusable = errors.New("the event cannot be applied")

// handler receives Stripe's events. They may arrive more than once, concurrently and in any order.
type handler struct {
	secret    string
	quotaline *quotaline
	plans     planOrder
	log       *slog.Logger
}

// ServeHTTP responds with an error only if a retry can succeed, since Stripe retries every error for days.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := h.readEvent(w, r)
	if err != nil { // If Stripe did send this, a retry succeeds once the secret or stripe-go's version is corrected.
		h.log.Warn("rejected a request", "cause", err)
		http.Error(w, "not a signed event of the expected API version", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), eventTimeout)
	defer cancel()
	switch err := h.apply(ctx, &event); {
	case errors.Is(err, errUnusable):
		h.log.Error("dropped an event, which needs a person's attention", "event", event.ID, "cause", err)
	case err != nil:
		h.log.Warn("cannot apply an event yet; Stripe will retry", "event", event.ID, "cause", err)
		http.Error(w, "cannot apply the event yet", http.StatusServiceUnavailable)
	}
}

func (h *handler) readEvent(w http.ResponseWriter, r *http.Request) (stripe.Event, error) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEventBytes))
	if err != nil {
		return stripe.Event{}, err
	}
	return webhook.ConstructEvent(payload, r.Header.Get("Stripe-Signature"), h.secret)
}

func (h *handler) apply(ctx context.Context, event *stripe.Event) error {
	switch event.Type {
	case stripe.EventTypeCustomerCreated, stripe.EventTypeCustomerUpdated:
		return withObject(ctx, event, h.updateDetails)
	case stripe.EventTypeCustomerSubscriptionCreated, stripe.EventTypeCustomerSubscriptionUpdated, stripe.EventTypeCustomerSubscriptionDeleted:
		return withObject(ctx, event, h.updatePlan)
	case stripe.EventTypePaymentIntentSucceeded:
		return withObject(ctx, event, h.creditPayment)
	default:
		return nil
	}
}

// accountOf returns the name of the account that a Stripe object belongs to. An app that has its own ids
// for customers puts them in the object's metadata. Otherwise the external id is Stripe's id of the customer.
func (h *handler) accountOf(ctx context.Context, customerID string, metadata map[string]string) (string, error) {
	return h.quotaline.ensureAccount(ctx, customerID, cmp.Or(metadata["external_id"], customerID), h.plans.base())
}

// withObject decodes the object that an event is about, and passes it to use.
func withObject[Object any](ctx context.Context, event *stripe.Event, use func(context.Context, *Object, version) error) error {
	var object Object
	if err := json.Unmarshal(event.Data.Raw, &object); err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	return use(ctx, &object, versionOf(event))
}

// version orders the events of one object: a later event's is greater.
type version string

// versionOf puts creation first and deletion last, because an event's time is only in whole seconds.
func versionOf(event *stripe.Event) version {
	var stage int
	switch event.Type {
	case stripe.EventTypeCustomerCreated, stripe.EventTypeCustomerSubscriptionCreated:
		stage = 1
	case stripe.EventTypeCustomerSubscriptionDeleted:
		stage = 3
	default:
		stage = 2
	}
	return version(fmt.Sprintf("%d-%010d", stage, event.Created))
}
