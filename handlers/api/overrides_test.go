package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/apptest"
)

func TestAFileKeepsTopUpsUnlessItPrunes(t *testing.T) {
	const file = `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month}]}]
accounts: [{name: acme, plan: basic, overrides: [{rule: monthly, limit: 10}, {rule: monthly, extra: 1, expires_at: 2026-04-01}]}]`
	q := apptest.Start(t, file)
	limit := func() int64 { return q.Check(`{"account": "acme", "peek": true}`).Answer().Rules[0].Limit }
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 100}`).Expect(http.StatusOK)

	assert.Empty(t, changesOf(q.Apply(file)))
	assert.Empty(t, changesOf(q.Apply(q.API("GET /config", "").Body)))
	assert.EqualValues(t, 111, limit())
	q.API("POST /config/apply?prune=true", file).Expect(http.StatusOK)
	assert.EqualValues(t, 11, limit())
}

func TestAnOverrideFallsToWhatItsRuleNowAllows(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: hour, limit: 5, window: 1h}]}]
accounts: [{name: acme, plan: basic, overrides: [{rule: hour, limit: 50000}]}]`)
	q.Apply("plans: [{name: basic, rules: [{name: hour, limit: 5, window: 1h, algorithm: sliding_log}]}]")
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"limit":10000`)
}

func TestAQuotaPerKeyKeepsItsRunningPeriodUnderANewAnchor(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month, per: key}]}]
accounts: [{name: acme, plan: basic, keys: [{name: one, secret: the-first-key-of-acme}, {name: two, secret: the-second-key-of-acme}]}]`)
	const byFirst = `{"key": "the-first-key-of-acme"}`
	require.Equal(t, 5, q.Passes(6, byFirst))
	q.API("PATCH /accounts/acme", `{"billing_anchor": "2026-03-11"}`).Expect(http.StatusOK)
	q.Passes(3, `{"key": "the-second-key-of-acme"}`)
	assert.Contains(t, q.API("GET /billing", "").Body, `"used":8`)

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 2}`).Expect(http.StatusOK)
	q.Clock.Advance(48 * time.Hour)
	assert.Equal(t, 2, q.Passes(3, byFirst))
}
