package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func startShadowed(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: basic
    rules:
      - {name: hour, limit: 9, window: 1h, per: account}
      - {name: Daily, limit: 3, window: day, mode: shadow}
      - {name: idle, limit: 1, window: 1h, routes: [/never], mode: shadow}
accounts: [{name: small, plan: basic}, {name: mid, plan: basic}, {name: Large, plan: basic}]`)
	q.Passes(3, `{"account": "small"}`)
	q.Passes(4, `{"account": "mid"}`)
	q.Passes(5, `{"account": "large"}`)
	q.Passes(5, `{"plan": "basic", "user": "u"}`)
	q.Clock.Advance(20 * time.Minute)
	assert.Equal(t, 4, q.Passes(6, `{"account": "large"}`))
	return q
}

func TestWouldBeRefusalsAreListedByRuleAndChartedByAccount(t *testing.T) {
	q := startShadowed(t)
	// These periods read the usage by minute, by hour and by day.
	for _, from := range []string{"2026-03-10", "2026-03-01", "2025-12-01"} {
		assert.Contains(t, q.API("GET /plans/basic/shadow-refusals?from="+from, "").Body, `"rules":[`+
			`{"rule":"Daily","would_refuse":9,"account_count":2,"accounts":[{"account":"Large","allowed":9,"would_refuse":6},`+
			`{"allowed":5,"would_refuse":2},{"account":"mid","allowed":4,"would_refuse":1}],"since":"2026-03-10T12:00:00Z"},`+
			`{"rule":"idle","would_refuse":0,"account_count":0,"accounts":[],"since":"2026-03-10T12:00:00Z"}]`, from)
		history := apptest.Decode[report.ShadowHistory](q.API("GET /accounts/large/shadow-refusals?from="+from, ""))
		assert.Equal(t, report.ShadowTally{Allowed: 9, WouldRefuse: 6}, history.ShadowTally, from)
		assert.Equal(t, map[string]int64{"Daily": 6}, history.ByRule, from)
	}
	assert.Contains(t, q.API("GET /plans/basic/shadow-refusals?limit=1", "").Body,
		`"would_refuse":9,"account_count":2,"accounts":[{"account":"Large","allowed":9,"would_refuse":6}]`)
	assert.Contains(t, q.API("GET /accounts/large/shadow-refusals", "").Body,
		`{"start":"2026-03-10T12:00:00Z","allowed":5,"would_refuse":2},{"start":"2026-03-10T12:15:00Z","allowed":4,"would_refuse":4}]`)
	assert.Contains(t, q.API("GET /plans/basic/shadow-refusals?to=soon", "").Expect(http.StatusUnprocessableEntity).Detail(), "to: ")

	assert.Regexp(t, `"rules":\[\{"name":"hour"[^}]*\}\],"shadow_rules":\[\{"name":"Daily","limit":3,"used":3`, q.API("GET /accounts/mid/usage", "").Body)
	assert.Empty(t, apptest.Decode[report.Overview](q.API("GET /overview", "")).NearQuota)
}

func TestEnforcingAShadowRuleKeepsWhatItCounted(t *testing.T) {
	q := startShadowed(t)
	q.API("POST /plans/basic/rules/weekly/enforce", "").Expect(http.StatusNotFound)
	q.API("POST /plans/basic/rules/daily/enforce", "", `If-Match: "0"`).Expect(http.StatusPreconditionFailed)
	assert.Equal(t, 1, q.Passes(1, `{"account": "small"}`))

	for range 2 {
		assert.Contains(t, q.API("POST /plans/basic/rules/daily/enforce", "").Expect(http.StatusOK).Body, `"version":2`)
	}
	assert.Equal(t, "Daily", q.Check(`{"account": "small"}`).Expect(http.StatusTooManyRequests).Answer().Rule)
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, "in shadow")
	assert.Zero(t, apptest.Decode[report.ShadowHistory](q.API("GET /accounts/large/shadow-refusals", "")).WouldRefuse)
}

func TestShadowRulesWithLabelsAndSpend(t *testing.T) {
	q := startWithRules(t, "")
	q.Apply(`
plans:
  - name: basic
    prices: [{when: {model: large}, each: $1}, {each: $0.10}]
    rules:
      - {name: large, limit: 4, window: day, mode: shadow, when: {model: large}}
      - {name: each, limit: 2, window: day, mode: shadow, by: model, limits: {large: 3}}
      - {name: cap, limit: $5.10, window: day, mode: shadow, counts: spend}`)
	assert.Equal(t, 5, q.Passes(5, `{"account": "acme", "labels": {"model": "large"}}`))
	assert.Equal(t, 5, q.Passes(5, `{"account": "acme", "labels": {"model": "small"}}`))
	assertShadows(t, q, "6/10", map[string]string{"large": "1/10", "each": "5/10", "cap": "4/10"})
	assert.Contains(t, q.SignIn("viewer").Get("/console/plans/basic").Text(), "cap : $5.10 a day per account It would have rate limited 4 requests")
}
