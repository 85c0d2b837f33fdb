package alerts_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func deliveriesOf(q *apptest.Instance, webhook string) []model.Delivery {
	return apptest.Decode[report.List[model.Delivery]](q.API("GET /webhooks/"+webhook+"/deliveries", "")).Items
}

func deskIsDisabled(q *apptest.Instance) bool {
	return apptest.Decode[model.Webhook](q.API("GET /webhooks/desk", "")).Disabled
}

// raise raises a new event on every call.
func raise(q *apptest.Instance) {
	account := model.NewSecret("account-")
	q.API("POST /accounts", `{"name": "`+account+`", "plan": "basic"}`).Expect(http.StatusCreated)
	q.API("POST /accounts/"+account+"/requests", `{"plan": "pro"}`).Expect(http.StatusCreated)
}

func TestA410DisablesAWebhookUntilItIsEnabledAgain(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/500")
	raise(q)
	awaitAttempts(t, q, "desk", 1)
	q.API("PATCH /webhooks/desk", `{"url": "`+r.URL+`/410"}`).Expect(http.StatusOK)
	raise(q)
	awaitAttempts(t, q, "desk", 1)

	assert.True(t, deskIsDisabled(q))
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, "410 Gone")
	raise(q)
	deliveries := deliveriesOf(q, "desk")
	require.Len(t, deliveries, 2, "the third event is not queued")
	for _, delivery := range deliveries {
		assert.Equal(t, model.DeliveryFailed, delivery.Status)
		assert.Zero(t, delivery.DueAt)
	}
	assert.Contains(t, q.API("POST /webhooks/desk/test", "").Expect(http.StatusConflict).Detail(), "enable it first")
	admin := q.SignIn("admin")
	assert.Contains(t, admin.Get("/console/webhooks").Text(), "Disabled")
	assert.Contains(t, admin.Get("/console/webhooks/desk").Text(), "This webhook is disabled")

	for way, enable := range map[string]func(){
		"the API":     func() { q.API("PATCH /webhooks/desk", `{"disabled": false}`).Expect(http.StatusOK) },
		"the console": func() { admin.Post("/console/webhooks/desk/edit", "url", r.URL+"/410").Expect(http.StatusSeeOther) },
	} {
		enable()
		assert.False(t, deskIsDisabled(q), way)
		raise(q)
		awaitAttempts(t, q, "desk", 1)
		assert.True(t, deskIsDisabled(q))
	}
	q.API("PATCH /webhooks/desk", `{"url": "`+r.URL+`/204"}`).Expect(http.StatusOK)
	raise(q)
	assert.Equal(t, model.Delivered, awaitAttempts(t, q, "desk", 1).Status, "a new URL enables it")
	assert.Len(t, r.received(), 5)
}

func TestAnOperatorCannotDisableAWebhookThatAnOlderInstanceWouldGoOnCalling(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/410")
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances (id, name) VALUES ('old', 'old:8080')")
	assert.Contains(t, q.API("PATCH /webhooks/desk", `{"disabled": true}`).Expect(http.StatusConflict).Detail(), "old:8080")

	raise(q)
	awaitAttempts(t, q, "desk", 1)
	assert.True(t, deskIsDisabled(q), "its receiver can")

	// The older instance goes on queueing.
	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE deliveries SET status = 'pending', due_at = '2099-01-01'")
	q.API("PATCH /webhooks/desk", `{"disabled": false}`).Expect(http.StatusOK)
	assert.Equal(t, model.DeliveryFailed, deliveriesOf(q, "desk")[0].Status)
}

func TestRetryAfterIsHonouredWithinABound(t *testing.T) {
	q, r := start(t, ""), listen(t)
	waits := map[string]time.Duration{
		"429?retry_after=120":                           2 * time.Minute,
		"503?retry_after=Tue,+10+Mar+2026+13:00:00+GMT": time.Hour,
		"429?retry_after=99999999999999999999":          24 * time.Hour,
		"429?retry_after=1":                             5 * time.Second,
		"429?retry_after=-120":                          5 * time.Second,
		"429?retry_after=soon":                          5 * time.Second,
		"429?retry_after=Mon,+09+Mar+2026+13:00:00+GMT": 5 * time.Second,
		"500?retry_after=120":                           5 * time.Second,
	}
	nameOf := func(answer string) string { return model.HashOf(answer).String() }
	for answer := range waits {
		addWebhook(q, nameOf(answer), r.URL+"/"+answer)
	}
	raise(q)
	for answer, wait := range waits {
		earliest := q.Clock.Now().Add(wait)
		assert.WithinRange(t, awaitAttempts(t, q, nameOf(answer), 1).DueAt, earliest, earliest.Add(time.Second), answer)
	}
}

func TestRetryAfterHoldsBackTheWebhooksOtherDeliveries(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/500")
	raise(q)
	awaitAttempts(t, q, "desk", 1)
	q.API("PATCH /webhooks/desk", `{"url": "`+r.URL+`/429?retry_after=600"}`).Expect(http.StatusOK)
	raise(q)
	awaitAttempts(t, q, "desk", 1)
	raise(q)

	resumes := q.Clock.Now().Add(10 * time.Minute)
	deliveries := deliveriesOf(q, "desk")
	require.Len(t, deliveries, 3)
	for _, delivery := range deliveries {
		assert.WithinRange(t, delivery.DueAt, resumes, resumes.Add(time.Second))
	}
	q.API("PATCH /webhooks/desk", `{"url": "`+r.URL+`/204"}`).Expect(http.StatusOK)
	raise(q)
	assert.Equal(t, model.Delivered, awaitAttempts(t, q, "desk", 1).Status, "the pause was the old URL's")
}
