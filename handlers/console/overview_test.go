package console_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func overviewOf(q *apptest.Instance) report.Overview {
	return apptest.Decode[report.Overview](q.API("GET /overview", "").Expect(http.StatusOK))
}

func TestTheRateFollowsTheTrafficOfAllInstances(t *testing.T) {
	q := start(t)
	peer, viewer := q.Peer(), q.SignIn("viewer")
	q.Passes(20, byKey)
	peer.Passes(30, byKey)
	q.Clock.Advance(time.Second)
	apptest.Eventually(t, "both report their rate", func() bool {
		o := overviewOf(q)
		return o.ChecksPerSecond == 50 && o.History.Total() == 50
	})
	assert.Regexp(t, `Requests per second 50 |50 Requests per second`, viewer.Get("/console").Text())

	q.Clock.Advance(4 * time.Second)
	apptest.Eventually(t, "the rate falls", func() bool { return overviewOf(q).ChecksPerSecond == 0 })

	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances VALUES ('old', 'first-release', now(), now() + interval '1 hour')")
	assert.InDelta(t, 50.0/65, overviewOf(q).ChecksPerSecond, 1e-9)
}

func TestKeysNearAQuotaOrTheirBudgetAreNamed(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: each, rules: [{name: Daily, limit: 100, window: day, per: key}, {name: tried, limit: 1, window: day, per: key, mode: shadow}]}]
accounts:
  - name: many
    plan: each
    keys:
      - {name: near, secret: the-secret-of-near}
      - {name: far, secret: the-secret-of-far}
      - {name: gone, secret: the-secret-of-gone}
      - {name: capped, secret: the-secret-of-capped, budget: 1000}`)
	for key, cost := range map[string]string{"near": "85", "far": "70", "gone": "100", "capped": "10"} {
		q.Check(`{"key": "the-secret-of-` + key + `", "cost": ` + cost + `}`).Expect(http.StatusOK)
	}
	q.API("DELETE /accounts/many/keys/gone", "").Expect(http.StatusNoContent)
	q.API("PATCH /accounts/many/keys/capped", `{"budget": 10}`).Expect(http.StatusOK)

	want := []report.NearQuota{
		{Account: "many", Key: "capped", Rule: model.BudgetRule, Used: 10, Limit: 10},
		{Account: "many", Key: "near", Rule: "Daily", Used: 85, Limit: 100},
	}
	apptest.Eventually(t, "the keys are listed", func() bool {
		o := overviewOf(q)
		return slices.Equal(want, o.NearQuota) && o.History.Total() == 4
	})
	page := awaitAttention(t, q.SignIn("admin"), "many / capped has used up its budget. 10 of 10 used", "many / near is on track to use up its quota “Daily” in 2 hours")
	assert.Equal(t, "Used up /accounts/many/keys/capped/edit", actionsIn(page, "#attention")[0])
}
