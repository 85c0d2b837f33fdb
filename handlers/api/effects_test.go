package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/remote"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/write/control"
)

func startWithATopUp(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: basic, rules: [{name: rate, limit: 5, window: 1m}, {name: monthly, limit: 10, window: month}]}
  - {name: open, anonymous: true, rules: [{name: address, limit: 5, window: 1m, per: ip}]}
accounts:
  - {name: acme, plan: basic, overrides: [{rule: rate, limit: 50000}]}
  - {name: globex, plan: basic, overrides: [{rule: monthly, limit: 20}]}`)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 500}`).Expect(http.StatusOK)
	return q
}

func TestADryRunOfAFileListsItsEffects(t *testing.T) {
	q := startWithATopUp(t)
	const file = `
plans:
  - {name: basic, rules: [{name: rate, limit: 5, window: 1m, algorithm: sliding_log}, {name: quota, limit: 10, window: month}]}
accounts: [{name: acme}, {name: globex, overrides: [{rule: quota, limit: 20}]}]`
	var printed strings.Builder
	require.NoError(t, remote.Server{URL: q.URL, Token: apptest.Token}.Apply(t.Context(), []byte(file), true, true, &printed))
	assert.Contains(t, printed.String(), `
Effects on the plan basic:
    Counters that start from zero: rate, quota.
    A caller who had the same rule under another plan continues from that count.
Effects on the plan open:
    It stops applying to requests without a key: all of them will be rejected with 401.
Overrides and top-ups: 2 deleted, 1 cut. Rolling the plan back does not restore one that is deleted or lowered.
    acme: rate = 50,000 is cut to 10,000
    acme: monthly + 500 until 2026-04-01T00:00:00Z (top-up) is deleted
    globex: monthly = 20 is deleted
Dry run: nothing was changed`)

	dry := apptest.Decode[control.Outcome](q.API("POST /config/apply?dry_run=true", file))
	assert.Len(t, dry.Effects.Overrides, 3)
	assert.Equal(t, dry, apptest.Decode[control.Outcome](q.Apply(file)))
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"overrides":[{"rule":"rate","limit":10000}]`)
}

func TestPuttingAPlanWithADryRunAndRenames(t *testing.T) {
	q := startWithATopUp(t)
	effects := func(response apptest.Response) model.Effects {
		return apptest.Decode[struct{ Effects model.Effects }](response.Expect(http.StatusOK)).Effects
	}
	const rules = `"rules": [{"name": "rate", "limit": 5, "window": "1m"}, {"name": "quota", "limit": 10, "window": "month"}]`
	dry := q.API("PUT /plans/basic?dry_run=true", `{`+rules+`}`)
	assert.Equal(t, 2, effects(dry).OverridesDeleted)

	for _, renames := range []string{`{"gone": "quota"}`, `{"monthly": "gone"}`, `{"monthly": "quota", "rate": "QUOTA"}`, `{"monthly": "quota", "MONTHLY": "rate"}`} {
		refusal := q.API("PUT /plans/basic", `{"renamed_rules": `+renames+`, `+rules+`}`)
		assert.Contains(t, refusal.Expect(http.StatusUnprocessableEntity).Detail(), "renamed_rules")
	}
	saved := q.API("PUT /plans/basic", `{"renamed_rules": {"Monthly": "quota"}, `+rules+`}`, "If-Match: "+dry.Header.Get("ETag"))
	assert.Equal(t, model.Effects{OverridesRenamed: 2, Plans: []model.PlanEffect{{
		Plan: "basic", Accounts: 2, KeylessBefore: "open", KeylessAfter: "open", Counters: []model.CounterEffect{
			{Rule: "rate", Callers: model.AllCallers, Result: model.CounterKept}, {Rule: "quota", Callers: model.AllCallers, Result: model.CounterReset},
		},
	}}}, effects(saved))
	assert.Contains(t, q.Check(`{"account": "acme"}`).Body, `"name":"quota","limit":510`)
	q.API("PUT /plans/basic", saved.Body).Expect(http.StatusOK)

	mixed := q.API("PUT /plans/open", `{"rules": [{"name": "address", "limit": 5, "window": "1m", "per": "ip"}, {"name": "user", "limit": 5, "window": "1m"}]}`)
	assert.Equal(t, []model.CounterEffect{
		{Rule: "address", Callers: model.WithAccount, Result: model.CounterKept},
		{Rule: "address", Callers: model.WithoutAccount, Result: model.CounterReset},
		{Rule: "user", Callers: model.AllCallers, Result: model.CounterReset},
	}, effects(mixed).Plans[0].Counters)
}
