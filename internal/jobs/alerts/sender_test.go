package alerts_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// receiver is a server on the loopback address. It answers with the status that
// the path names and the Retry-After in the query. At /slow it waits until it is released.
type receiver struct {
	URL     string
	release func()

	mu    sync.Mutex
	calls []call
}

type call struct {
	header http.Header
	body   []byte
}

func listen(t *testing.T) *receiver {
	released := make(chan struct{})
	r := &receiver{release: sync.OnceFunc(func() { close(released) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.calls = append(r.calls, call{request.Header, body})
		r.mu.Unlock()
		if status, err := strconv.Atoi(request.URL.Path[1:]); err == nil {
			w.Header().Set("Location", "/204")
			w.Header()["Retry-After"] = request.URL.Query()["retry_after"]
			w.WriteHeader(status)
		} else {
			<-released
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(r.release)
	r.URL = server.URL
	return r
}

func (r *receiver) received() []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func addWebhook(q *apptest.Instance, name, url string) (secret string) {
	return q.API("POST /webhooks", `{"name": "`+name+`", "url": "`+url+`"}`).Expect(http.StatusCreated).Secret()
}

func requestUpgrade(q *apptest.Instance) {
	q.API("POST /accounts/acme/requests", `{"plan": "pro"}`).Expect(http.StatusCreated)
}

// awaitAttempts waits until a webhook's newest delivery has had that many attempts.
func awaitAttempts(t *testing.T, q *apptest.Instance, webhook string, attempts int) (newest model.Delivery) {
	t.Helper()
	apptest.Eventually(t, "the delivery is attempted", func() bool {
		newest = apptest.Decode[report.List[model.Delivery]](q.API("GET /webhooks/"+webhook+"/deliveries", "")).Items[0]
		return len(newest.Attempts) >= attempts
	})
	require.Len(t, newest.Attempts, attempts)
	return newest
}

func TestEveryEventIsDeliveredOnceAndSigned(t *testing.T) {
	q, r := start(t, "{name: monthly, limit: 10, window: month}"), listen(t)
	peers := []*apptest.Instance{q, q.Peer(), q.Peer()}
	q.Clock.Set(time.Now().Format(time.RFC3339)) // the library verifies by the real clock
	secret := addWebhook(q, "desk", r.URL+"/204?token=the-token-of-the-desk")
	q.API("PATCH /settings", `{"quota_thresholds": [10, 20, 30, 40, 50, 60, 70, 80, 90, 100]}`).Expect(http.StatusOK)
	requestUpgrade(q)
	q.Passes(10, byMain)
	apptest.Eventually(t, "all are delivered", func() bool { return len(r.received()) >= 11 })
	shown := q.API("GET /audit", "").Body
	assert.NotContains(t, shown, "the-token-of-the-desk")
	shown += q.API("GET /webhooks", "").Body + q.API("GET /webhooks/desk/deliveries", "").Body + q.SignIn("admin").Get("/console/webhooks/desk").Body
	raised := eventsOf(q, "acme")
	for _, peer := range peers {
		peer.Stop()
		shown += peer.Log.String()
	}
	assert.NotContains(t, shown, secret[len("whsec_"):])

	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	var delivered []model.Event
	for _, call := range r.received() {
		var event model.Event
		require.NoError(t, verifier.Verify(call.body, call.header))
		require.NoError(t, json.Unmarshal(call.body, &event))
		assert.Equal(t, event.ID, call.header.Get("Webhook-Id"))
		delivered = append(delivered, event)
	}
	assert.ElementsMatch(t, raised, delivered)
}

func TestADeliveryBacksOffAcrossRestarts(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/503")
	requestUpgrade(q)
	first := awaitAttempts(t, q, "desk", 1)
	assert.Equal(t, model.Attempt{At: q.Clock.Now(), StatusCode: 503, Error: "the answer was 503 Service Unavailable"}, first.Attempts[0])
	assert.WithinRange(t, first.DueAt, q.Clock.Now().Add(5*time.Second), q.Clock.Now().Add(6*time.Second))

	q.Stop()
	q = q.Peer()
	q.Clock.Advance(6 * time.Second)
	second := awaitAttempts(t, q, "desk", 2)
	assert.WithinRange(t, second.DueAt, q.Clock.Now().Add(time.Minute), q.Clock.Now().Add(72*time.Second))

	q.API("PATCH /webhooks/DESK", `{"url": "`+r.URL+`/200"}`).Expect(http.StatusOK)
	q.Clock.Advance(second.DueAt.Sub(q.Clock.Now()) - time.Second)
	q.API("POST /webhooks/desk/test", "").Expect(http.StatusAccepted)
	awaitAttempts(t, q, "desk", 1)
	require.Len(t, r.received(), 3, "the retry is not due yet")
	q.Clock.Advance(time.Second)
	apptest.Eventually(t, "nothing is pending", func() bool {
		return len(r.received()) == 4 && apptest.Decode[model.WebhookSummary](q.API("GET /webhooks/desk", "")).Pending == 0
	})
	earliest, latest := r.received()[0], r.received()[3]
	assert.Equal(t, earliest.body, latest.body)
	assert.Equal(t, first.Event.ID, latest.header.Get("Webhook-Id"))
	assert.Equal(t, strconv.FormatInt(q.Clock.Now().Unix(), 10), latest.header.Get("Webhook-Timestamp"))
}

func TestADeliveryIsGivenUpAfterTenAttempts(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/500")
	requestUpgrade(q)
	began := q.Clock.Now()
	for attempts := 1; attempts < 10; attempts++ {
		q.Clock.Advance(awaitAttempts(t, q, "desk", attempts).DueAt.Sub(q.Clock.Now()))
	}
	last := awaitAttempts(t, q, "desk", 10)
	assert.Equal(t, model.DeliveryFailed, last.Status)
	assert.Zero(t, last.DueAt)
	const scheduled = 65*time.Hour + 36*time.Minute + 5*time.Second
	assert.WithinRange(t, q.Clock.Now(), began.Add(scheduled-10*time.Second), began.Add(scheduled+scheduled/5))
}

func TestAStuckAttemptHoldsUpNoOtherWebhookAndIsTakenOver(t *testing.T) {
	q, slow, quick := start(t, ""), listen(t), listen(t)
	addWebhook(q, "slow", slow.URL+"/slow")
	addWebhook(q, "quick", quick.URL+"/200")
	requestUpgrade(q)
	assert.Equal(t, model.Delivered, awaitAttempts(t, q, "quick", 1).Status)
	apptest.Eventually(t, "the attempt has begun", func() bool { return len(slow.received()) == 1 })

	q.API("PATCH /webhooks/slow", `{"url": "`+quick.URL+`/202"}`).Expect(http.StatusOK)
	q.Clock.Advance(2 * time.Minute)
	other := q.Peer()
	awaitAttempts(t, other, "slow", 1)
	slow.release()
	q.Stop()
	assert.Equal(t, http.StatusAccepted, awaitAttempts(t, other, "slow", 1).Attempts[0].StatusCode, "the late attempt overwrites nothing")
}

func TestATestIsTriedOnceAndFollowsNoRedirect(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "other", r.URL+"/200")
	addWebhook(q, "desk", r.URL+"/307")
	test := apptest.Decode[model.Event](q.API("POST /webhooks/desk/test", "").Expect(http.StatusAccepted))
	delivery := awaitAttempts(t, q, "desk", 1)
	assert.Equal(t, test, delivery.Event)
	assert.Equal(t, model.DeliveryFailed, delivery.Status)
	assert.Contains(t, delivery.Attempts[0].Error, "redirect")
	assert.Len(t, r.received(), 1)
	assert.JSONEq(t, `{"items": []}`, q.API("GET /events", "").Body)
}

func TestAPrivateAddressNeedsTheFlagWhenSavedAndWhenDialled(t *testing.T) {
	lenient, r := start(t, ""), listen(t)
	addWebhook(lenient, "desk", r.URL+"/200?token=the-token-of-the-desk")
	lenient.Stop()
	q := lenient.Peer(func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = false })

	const advice = "127.0.0.1 is not a public address; to allow it, start the server with --allow-private-webhooks"
	assert.Equal(t, "url: "+advice, q.API("POST /webhooks", `{"name": "new", "url": "`+r.URL+`"}`).Expect(http.StatusUnprocessableEntity).Detail())
	requestUpgrade(q)
	failure := awaitAttempts(t, q, "desk", 1).Attempts[0].Error
	assert.Contains(t, failure, advice)
	assert.NotContains(t, failure, "the-token-of-the-desk")
	assert.Empty(t, r.received())
}

func TestABadWebhookIsRefusedAndChangesNothing(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL)
	before := q.API("GET /webhooks", "").Body
	for _, url := range []string{"", "/hooks", "http://", "http://:80", "ftp" + r.URL[len("http"):], r.URL + "0000", r.URL + `/\u0000`} {
		assert.Regexp(t, "^url: ", q.API("POST /webhooks", `{"name": "new", "url": "`+url+`"}`).Expect(http.StatusUnprocessableEntity).Detail())
		assert.Regexp(t, "^url: ", q.API("PATCH /webhooks/desk", `{"url": "`+url+`"}`).Expect(http.StatusUnprocessableEntity).Detail())
	}
	q.API("POST /webhooks", `{"name": "DESK", "url": "`+r.URL+`"}`).Expect(http.StatusConflict)
	q.API("POST /webhooks/missing/test", "").Expect(http.StatusNotFound)
	assert.Equal(t, before, q.API("GET /webhooks", "").Body)

	for n := 1; n < model.MaxWebhooks; n++ {
		addWebhook(q, strconv.Itoa(n), r.URL)
	}
	assert.Contains(t, q.API("POST /webhooks", `{"name": "new", "url": "`+r.URL+`"}`).Detail(), "at most 20")
	q.API("DELETE /webhooks/desk", "").Expect(http.StatusNoContent)
	addWebhook(q, "new", r.URL)
}
