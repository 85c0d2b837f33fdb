package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const monthlyFive = `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month}]}]
accounts: [{name: acme, plan: basic}]`

func anchorPendingUntil(response apptest.Response) string {
	return apptest.Decode[struct {
		Until string `json:"anchor_pending_until"`
	}](response.Expect(http.StatusOK)).Until
}

func TestAQuotaThatWasResetTakesANewAnchorAtOnce(t *testing.T) {
	t.Parallel()
	const check, untilThe20th = `{"account": "acme"}`, 228 * time.Hour
	q := apptest.Start(t, monthlyFive)
	require.Equal(t, 4, q.Passes(4, check))
	q.API("PUT /accounts/acme/counters/monthly", `{"used": 0}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"billing_anchor": "2026-03-20"}`).Expect(http.StatusOK)
	assert.Equal(t, untilThe20th.Milliseconds(), q.Check(check).Answer().ResetAfter)

	// The checkpoint of the month that ended early must not overwrite the next month's counter.
	q.Clock.Advance(untilThe20th)
	require.Equal(t, 2, q.Passes(2, check))
	q.Stop()
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	assert.Equal(t, 3, q.Peer().Passes(5, check))
}

func TestAPendingAnchorShows(t *testing.T) {
	t.Parallel()
	const notice = "A new billing anchor or time zone applies from Apr 1, 2026, or at once to a quota with nothing spent. Its first period ends Apr 20, 2026."
	for name, spend := range map[string]func(*apptest.Instance){
		"a bill": func(q *apptest.Instance) { q.Check(`{"account": "acme", "cost": 0}`).Expect(http.StatusOK) },
		"a quota": func(q *apptest.Instance) {
			q.API("PUT /accounts/acme/counters/monthly", `{"used": 2}`).Expect(http.StatusOK)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, monthlyFive)
			assert.Empty(t, anchorPendingUntil(q.API("PATCH /accounts/acme", `{"billing_anchor": "2026-03-15"}`)), "nothing is spent")
			q.API("PATCH /accounts/acme", `{"billing_anchor": null}`).Expect(http.StatusOK)
			spend(q)
			assert.NotContains(t, q.Customer("acme").Get("/portal").Expect(http.StatusOK).Text(), "new billing anchor")

			assert.Equal(t, "2026-04-01T00:00:00Z", anchorPendingUntil(q.API("PATCH /accounts/acme", `{"billing_anchor": "2026-03-20"}`)))
			assert.Contains(t, q.SignIn("viewer").Get("/console/accounts/acme").Text(), notice)
			assert.Contains(t, q.Customer("acme").Get("/portal").Text(), notice)

			q.Clock.Set("2026-04-01T00:00:00Z")
			assert.Empty(t, anchorPendingUntil(q.API("GET /accounts/acme", "")))
		})
	}
}
