package alerts_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestAWebhooksStatusGoesByItsLatestAttempt(t *testing.T) {
	q, r := start(t, ""), listen(t)
	addWebhook(q, "desk", r.URL+"/500")
	requestUpgrade(q)
	awaitAttempts(t, q, "desk", 1)
	q.API("POST /webhooks/desk/test", "").Expect(http.StatusAccepted) // a newer delivery, which is never tried again
	awaitAttempts(t, q, "desk", 1)
	admin := q.SignIn("admin")
	assert.Contains(t, admin.Get("/console/webhooks").Text(), "Failing")

	q.API("PATCH /webhooks/desk", `{"url": "`+r.URL+`/204"}`).Expect(http.StatusOK)
	q.Clock.Advance(10 * time.Second)
	apptest.Eventually(t, "the older delivery succeeds", func() bool {
		return apptest.Decode[model.WebhookSummary](q.API("GET /webhooks/desk", "")).Pending == 0
	})
	assert.Contains(t, admin.Get("/console/webhooks").Text(), "Working")
}
