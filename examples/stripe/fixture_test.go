package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	secret = "the-signing-secret-of-tests"
	config = "plans: [{name: free}, {name: pro}, {name: max}]"
)

// subscribedAt is shortly before the time at which an instance's clock starts.
var subscribedAt = testenv.Time("2026-03-05T09:30:00Z")

// fixture is a handler in front of a real Quotaline.
type fixture struct {
	*apptest.Instance
	t       *testing.T
	handler *handler
	log     *apptest.Buffer
}

func start(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	q, log := apptest.Start(t, config), new(apptest.Buffer)
	return &fixture{Instance: q, t: t, log: log, handler: &handler{
		secret: secret, quotaline: &quotaline{url: q.URL, token: q.API("POST /tokens", `{"name": "stripe", "role": "provision"}`).Secret()},
		plans: planOrder{"free", "pro", "max"}, log: slog.New(slog.NewTextHandler(log, nil)),
	}}
}

func sign(event string) *webhook.SignedPayload {
	return webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(event), Secret: secret})
}

func (f *fixture) post(body, signature string) (status int) {
	request := httptest.NewRequestWithContext(f.t.Context(), http.MethodPost, "/stripe", strings.NewReader(body))
	request.Header.Set("Stripe-Signature", signature)
	response := httptest.NewRecorder()
	f.handler.ServeHTTP(response, request)
	return response.Code
}

func (f *fixture) send(event string) (status int) {
	return f.post(event, sign(event).Header)
}

// deliver sends events in order, each of which must be acknowledged.
func (f *fixture) deliver(events ...string) {
	f.t.Helper()
	for _, event := range events {
		assert.Equal(f.t, http.StatusOK, f.send(event), f.log.String())
	}
}

func (f *fixture) deliverAtOnce(events ...string) {
	var deliveries sync.WaitGroup
	for _, event := range events {
		deliveries.Go(func() { f.deliver(event) })
	}
	deliveries.Wait()
}

func (f *fixture) accounts(query string) []model.Account {
	return apptest.Decode[struct{ Items []model.Account }](f.API("GET /accounts"+query, "").Expect(http.StatusOK)).Items
}

func (f *fixture) account(customer string) model.Account {
	f.t.Helper()
	found := f.accounts("?external_id=" + customer)
	require.Len(f.t, found, 1)
	return found[0]
}

// event returns an event that happened some seconds after subscribedAt.
func event(eventType string, seconds int, object string) string {
	return fmt.Sprintf(`{"id": "evt_%d", "object": "event", "api_version": %q, "type": %q, "created": %d, "data": {"object": %s}}`,
		seconds, stripe.APIVersion, eventType, subscribedAt.Add(time.Duration(seconds)*time.Second).Unix(), object)
}
