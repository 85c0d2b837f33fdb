package api_test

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
	"github.com/quotaline/quotaline/internal/wire"
)

type usage struct {
	report.History
	Rules []wire.Standing
}

func usageOf(q *apptest.Instance, path string) usage {
	return apptest.Decode[usage](q.API("GET "+path, "").Expect(http.StatusOK))
}

func TestUsageSumsAllInstancesByKeyAndAccount(t *testing.T) {
	q := start(t)
	peer := q.Peer()
	q.Passes(3, `{"key": "sample-acme-staging-key", "cost": 400}`)
	peer.Passes(2, `{"key": "sample-acme-production-key", "route": "POST /links"}`)
	q.Clock.Advance(time.Minute)
	peer.Passes(1, `{"account": "acme"}`)
	peer.Stop()

	staging := usageOf(q, "/accounts/acme/keys/staging/usage")
	assert.Equal(t, model.Tally{Allowed: 2, Refused: 1, Cost: 800}, staging.Tally)
	assert.Equal(t, []model.RuleRefusals{{Rule: model.BudgetRule, Refused: 1}}, staging.ByRule)
	assert.EqualValues(t, 200, staging.Rules[4].Remaining)

	account := usageOf(q, "/accounts/acme/usage?from=2026-03-10T12:00:00Z")
	assert.Equal(t, []model.Point{
		{Start: testenv.Time("2026-03-10T12:00:00Z"), Tally: model.Tally{Allowed: 4, Refused: 1, Cost: 810}},
		{Start: testenv.Time("2026-03-10T12:01:00Z"), Tally: model.Tally{Allowed: 1, Cost: 1}},
	}, account.Series)
	assert.Equal(t, account.Cost, account.Rules[3].Used, "history and the live quota agree")

	q.API("DELETE /accounts/acme/keys/staging", "").Expect(http.StatusNoContent)
	assert.Equal(t, staging.Tally, usageOf(q, "/accounts/acme/keys/staging/usage").Tally)
}

func TestOlderUsageComesFromHoursAndDays(t *testing.T) {
	q := start(t)
	q.Passes(3, byProduction)
	for age, step := range map[time.Duration]int64{time.Hour: 60, 20 * time.Hour: 900, 72 * time.Hour: 3600, 90 * 24 * time.Hour: 86400} {
		q.Clock.Set("2026-03-10T12:00:00Z")
		q.Clock.Advance(age)
		history := usageOf(q, "/accounts/acme/usage?from=2026-03-10T12:00:00Z")
		assert.EqualValues(t, 3, history.Allowed, age)
		assert.Equal(t, step, history.StepSeconds, age)
	}
	q.Clock.Set("2026-03-11T12:01:00Z")
	assert.Zero(t, usageOf(q, "/accounts/acme/usage").Allowed, "by default, the last 24 hours")
	assert.Less(t, len(usageOf(q, "/accounts/acme/usage?from=1970-01-01&to=9000-01-01").Series), 500)
}

func TestBillingTotalsAgreeWithTheQuota(t *testing.T) {
	q := start(t)
	q.API("PATCH /accounts/acme", `{"time_zone": "UTC", "billing_anchor": "2026-01-10T12:00:30Z"}`).Expect(http.StatusOK)
	q.Passes(2, byProduction)
	q.Clock.Advance(30 * time.Second)
	q.Passes(3, byProduction)

	// The current period keeps its end.
	q.API("PATCH /accounts/acme", `{"billing_anchor": "2026-01-20"}`).Expect(http.StatusOK)
	usageOf(q, "/accounts/acme/usage")
	q.Clock.Set("2026-03-25T00:00:00Z")
	q.Passes(4, byProduction)
	assert.EqualValues(t, 7, usageOf(q, "/accounts/acme/usage").Rules[3].Used)
	q.Clock.Set("2026-04-15T00:00:00Z")
	q.Passes(5, byProduction)
	assert.EqualValues(t, 5, usageOf(q, "/accounts/acme/usage").Rules[3].Used)

	total := func(start, end string, count int64) model.BillingTotal {
		return model.BillingTotal{
			Period: model.Period{Start: testenv.Time(start), End: testenv.Time(end)}, Tally: model.Tally{Allowed: count, Cost: count},
		}
	}
	assert.Equal(t, []model.BillingTotal{
		total("2026-04-10T12:00:30Z", "2026-04-20T00:00:00Z", 5),
		total("2026-03-10T12:00:30Z", "2026-04-10T12:00:30Z", 7),
		total("2026-02-10T12:00:30Z", "2026-03-10T12:00:30Z", 2),
	}, apptest.Decode[report.List[model.BillingTotal]](q.API("GET /accounts/acme/billing-periods", "")).Items)
}

func TestSettingCounters(t *testing.T) {
	q := start(t)
	const byAddress = `{"plan": "edge", "ip": "198.51.100.7"}`
	set := q.API("PUT /plans/edge/counters/FLOOD", `{"ip": "198.51.100.7", "used": 599}`).Expect(http.StatusOK)
	assert.EqualValues(t, 1, apptest.Decode[wire.Standing](set).Remaining)
	assert.Equal(t, 1, q.Passes(3, byAddress))
	assert.EqualValues(t, 600, usageOf(q, "/plans/edge/usage?ip=198.51.100.7").Rules[0].Used)

	q.API("PUT /plans/edge/counters/flood", `{"ip": "198.51.100.7", "used": 0}`).Expect(http.StatusOK)
	assert.Equal(t, 3, q.Passes(3, byAddress))
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `{"field":"used","from":"600","to":"0"}`)
}

func TestAnAccountMadeAgainStartsAfresh(t *testing.T) {
	q := start(t)
	q.Passes(3, byProduction)
	require.EqualValues(t, 3, usageOf(q, "/accounts/acme/usage").Allowed)
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
	assert.Equal(t, []int64{0}, testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT count(*) FROM usage_days WHERE account_id <> 0"))

	q.Apply(apptest.Example(t, "snip.yaml"))
	assert.Zero(t, usageOf(q, "/accounts/acme/usage").Rules[3].Used)
}
