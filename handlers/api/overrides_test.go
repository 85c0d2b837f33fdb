package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestAFileKeepsTopUpsUnlessItPrunes(t *testing.T) {
	const file = `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month}]}]
accounts: [{name: acme, plan: basic, overrides: [{rule: monthly, limit: 10}, {rule: monthly, extra: 1, expires_at: 2026-04-01}]}]`
	q := apptest.Start(t, file)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 100}`).Expect(http.StatusOK)

	assert.Empty(t, changesOf(q.Apply(file)))
	assert.Empty(t, changesOf(q.Apply(q.API("GET /config", "").Body)))
	assert.EqualValues(t, 111, limitOfAcme(q))
	q.API("POST /config/apply?prune=true", file).Expect(http.StatusOK)
	assert.EqualValues(t, 11, limitOfAcme(q))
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

const monthlyQuota = `
plans: [{name: basic, rules: [{name: monthly, limit: 100, window: month}]}]
accounts: [{name: acme, plan: basic}]`

func limitOfAcme(q *apptest.Instance) int64 {
	return q.Check(`{"account": "acme", "peek": true}`).Answer().Rules[0].Limit
}

func overridesOfAcme(q *apptest.Instance) (lines []string) {
	for _, override := range apptest.Decode[model.Account](q.API("GET /accounts/acme", "")).Overrides {
		lines = append(lines, override.String())
	}
	return lines
}

func TestALimitThatOutlastsANewOneResumesAfterIt(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, monthlyQuota)
	for _, limit := range []string{
		`500`, `600, "expires_at": "2026-03-11"`, `650, "expires_at": "2026-03-13"`, `700, "expires_at": "2026-03-13"`, `900, "expires_at": "2026-03-12"`,
	} {
		q.API("POST /accounts/acme/overrides", `{"rule": "monthly", "limit": `+limit+`}`).Expect(http.StatusOK)
	}
	assert.Equal(t, []string{
		"monthly = 500", "monthly = 700 until 2026-03-13T00:00:00Z", "monthly = 900 until 2026-03-12T00:00:00Z",
	}, overridesOfAcme(q))
	assert.Empty(t, changesOf(q.Apply(q.API("GET /config", "").Body)))
	assert.Equal(t, 2, strings.Count(q.SignIn("viewer").Get("/console/accounts/acme/limits").Text(), "Resumes later"))

	for _, want := range []int64{900, 900, 700, 500} {
		assert.Equal(t, want, limitOfAcme(q), q.Clock.Now())
		q.Clock.Advance(24 * time.Hour)
	}
	q.API("POST /accounts/acme/overrides", `{"rule": "monthly", "limit": 50}`).Expect(http.StatusOK)
	assert.Equal(t, []string{"monthly = 50"}, overridesOfAcme(q))
}

func TestAListOfLimitsStacksInAnyOrder(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, monthlyQuota)
	const file = `
accounts:
  - name: acme
    overrides: [{rule: monthly, limit: 900, expires_at: 2026-03-11}, {rule: monthly, extra: 1}, {rule: MONTHLY, limit: 500}]`
	q.Apply(file)
	assert.Empty(t, changesOf(q.Apply(file)))
	assert.EqualValues(t, 901, limitOfAcme(q))
	q.Clock.Advance(12 * time.Hour)
	assert.EqualValues(t, 501, limitOfAcme(q))

	ambiguous := q.API("PATCH /accounts/acme", `{"overrides": [{"rule": "monthly", "limit": 1}, {"rule": "monthly", "limit": 2}]}`)
	assert.Contains(t, ambiguous.Expect(http.StatusUnprocessableEntity).Detail(), "overrides[1].limit: the rule \"monthly\" already has")
}

func TestEachTopUpIsALineOfItsOwnThatAnOlderExportKeeps(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, monthlyQuota)
	topUp := func(amount string) {
		q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": `+amount+`}`).Expect(http.StatusOK)
	}
	topUp("37")
	export := q.API("GET /config", "").Body
	topUp("37")
	topUp("5")
	const period = " until 2026-04-01T00:00:00Z (top-up)"
	assert.Equal(t, []string{"monthly + 37" + period, "monthly + 37" + period, "monthly + 5" + period}, overridesOfAcme(q))

	assert.Empty(t, changesOf(q.Apply(export)))
	assert.EqualValues(t, 179, limitOfAcme(q))
	q.Apply(strings.Replace(export, "extra: 37", "extra: 40", 1))
	assert.EqualValues(t, 182, limitOfAcme(q), "a file changes the top-up that it lists")
}

func TestTopUpsMergeWhenTheListIsFull(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, monthlyQuota)
	const topUp = `{"rule": "monthly", "extra": 1, "expires_at": "2026-04-01", "top_up": true}`
	q.API("PATCH /accounts/acme", `{"overrides": [`+strings.Repeat(topUp+",", 126)+`{"rule": "monthly", "limit": 500}]}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusOK)
	assert.Len(t, overridesOfAcme(q), 128)

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusOK)
	assert.Equal(t, []string{"monthly + 128 until 2026-04-01T00:00:00Z (top-up)", "monthly = 500"}, overridesOfAcme(q))
}
