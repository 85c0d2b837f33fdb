package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/read/preview"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func previewOf(q *apptest.Instance, plan string) preview.Preview {
	return apptest.Decode[preview.Preview](q.API("POST /plans/basic/preview", plan).Expect(http.StatusOK))
}

func exactly(n int64) preview.Range {
	return preview.Range{Low: n, High: n}
}

func TestPreviewComparesWithTodaysLimits(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: minute, limit: 8, window: 1m}]}, {name: other}]
accounts:
  - {name: busy, plan: basic}
  - {name: modest, plan: basic}
  - {name: quiet, plan: basic}
  - {name: agreed, plan: basic, overrides: [{rule: minute, limit: 20}]}
  - {name: elsewhere, plan: other}`)
	for account, times := range map[string]int{"busy": 10, "modest": 6, "quiet": 5, "agreed": 12, "elsewhere": 12} {
		q.Passes(times, `{"account": "`+account+`"}`)
	}
	const lower = `{"rules": [{"name": "minute", "limit": 5, "window": "1m"}]}`
	want := preview.Preview{
		From: testenv.Time("2026-03-03T12:00:00Z"), To: q.Clock.Now(), Estimated: []string{"minute"}, LeftOut: []preview.LeftOut{},
		Active: 4, NearLimit: 4, Replayed: 4,
		Current:  preview.Totals{Accounts: exactly(1), Refused: exactly(2)},
		Proposed: preview.Totals{Accounts: exactly(2), Refused: exactly(6)},
		Accounts: []preview.AccountPreview{
			{Account: "busy", Requests: 10, Current: exactly(2), Proposed: exactly(5), Rule: "minute"},
			{Account: "modest", Requests: 6, Proposed: exactly(1), Rule: "minute"},
		},
	}
	assert.Equal(t, want, previewOf(q, lower))
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `"version":1`)
	assert.Equal(t, exactly(0), previewOf(q, `{"rules": [{"name": "minute", "limit": 10, "window": "1m"}]}`).Proposed.Refused)
	assert.Equal(t, exactly(21), previewOf(q, `{"rules": [{"name": "minute", "limit": 0, "window": "1m"}]}`).Proposed.Refused)

	q.Clock.Advance(6 * 24 * time.Hour)
	assert.Equal(t, want.Accounts, previewOf(q, lower).Accounts, "hourly usage keeps its peak minute")
	q.Clock.Advance(25 * time.Hour)
	assert.Empty(t, previewOf(q, lower).Accounts)

	assert.Contains(t, q.API("POST /plans/basic/preview", `{"rules": [{"name": "r", "limit": 1}]}`).Expect(http.StatusUnprocessableEntity).Detail(), "rules[0].window")
	q.API("POST /plans/basic/preview", `{"name": "other"}`).Expect(http.StatusUnprocessableEntity)
	q.API("POST /plans/gold/preview", `{}`).Expect(http.StatusNotFound)
}

func TestPreviewSaysWhereHistoryIsTooCoarse(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: second, limit: 3, window: 1s}, {name: hour, limit: 9, window: 1h, counts: requests}]}]
accounts: [{name: acme, plan: basic}]`)
	require.Equal(t, 3, q.Passes(20, `{"account": "acme"}`))
	q.Passes(1, `{"plan": "basic", "ip": "192.0.2.1"}`)
	const kept = `{"name": "second", "limit": 3, "window": "1s"}, {"name": "hour", "limit": 2, "window": "1h", "counts": "requests"}`

	for fields, reason := range map[string]string{
		`"window": "30s"`:                                         "under a minute",
		`"window": "90s"`:                                         "not whole minutes",
		`"window": "1h", "per": "user"`:                           "each user",
		`"window": "1h", "per": "ip"`:                             "each address",
		`"window": "1h", "routes": ["/a"]`:                        "some routes",
		`"window": "1h", "counts": "tokens"`:                      "counts tokens",
		`"window": "1h", "when": {"model": "large"}`:              "some labels",
		`"window": "1h", "by": "model"`:                           "by the label model",
		`"algorithm": "concurrency"`:                              "in progress",
		`"window": "1m", "algorithm": "leaky_bucket"`:             "less than a minute of traffic",
		`"window": "1m", "algorithm": "token_bucket", "burst": 1`: "less than a minute of traffic",
		`"window": "day"`:                                         "the costs change",
	} {
		p := previewOf(q, `{"costs": [{"route": "/a", "cost": 2}], "rules": [{"name": "new", "limit": 2, `+fields+`}, `+kept+`]}`)
		assert.Equal(t, []string{"hour"}, p.Estimated, fields)
		require.Len(t, p.LeftOut, 2, fields)
		assert.Contains(t, p.LeftOut[0].Reason, reason)
		assert.True(t, p.LeftOut[0].Changed, fields)
		assert.Equal(t, exactly(1), p.Proposed.Refused, "requests that the one-second rule refused are not charged to the hourly rule")
	}

	p := previewOf(q, `{"rules": [`+kept+`]}`)
	assert.False(t, p.LeftOut[0].Changed)
	assert.True(t, p.WithoutAccount)
	assert.Contains(t, previewOf(q, `{"rules": [{"name": "second", "limit": 1, "window": "1m"}]}`).LeftOut[0].Reason, "as it stands, its window is under a minute")
	p = previewOf(q, `{"rules": [{"name": "hour", "limit": 1, "window": "1s"}]}`)
	assert.Empty(t, p.Estimated, "a rule estimated only in the current version would show a false improvement")
	assert.Empty(t, p.Accounts)
}

func TestPreviewNamesTheMoneyThatItLeavesOut(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, prepaid: true, prices: [{each: $1}], rules: [{name: hour, limit: 9, window: 1h, per: account}, {name: cap, counts: spend, limit: $9, window: day}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: the-main-key-of-acme, spend_budget: $1}]}]`)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$3"}`)
	require.Equal(t, 1, q.Passes(10, `{"key": "the-main-key-of-acme"}`))
	require.Equal(t, 2, q.Passes(10, `{"account": "acme"}`))
	const rules = `"prepaid": true, "rules": [{"name": "hour", "limit": 2, "window": "1h", "per": "account"}, {"name": "cap", "counts": "spend", "limit": "$9", "window": "day"}]`

	for price, changed := range map[string]bool{"$1": false, "$2": true} {
		p := previewOf(q, `{"prices": [{"each": "`+price+`"}], `+rules+`}`)
		assert.Equal(t, exactly(0), p.Current.Refused, "what the balance and the budget refused never reached the hourly rule")
		assert.Equal(t, exactly(1), p.Proposed.Refused)
		assert.Equal(t, changed, p.PricesChanged)
		require.Len(t, p.LeftOut, 2)
		for i, name := range []string{"cap", "account:balance"} {
			assert.Equal(t, name, p.LeftOut[i].Rule)
			assert.Equal(t, changed, p.LeftOut[i].Changed, name)
		}
	}
}

func TestPreviewKeepsToTheHistoryThatIsKept(t *testing.T) {
	q := apptest.Start(t, "plans: [{name: basic}]", func(i *apptest.Instance) { i.Config.UsageDays = 7 })
	p := previewOf(q, `{"rules": [{"name": "daily", "limit": 5, "window": "day"}, {"name": "monthly", "limit": 50, "window": "month"}]}`)
	assert.Equal(t, []preview.LeftOut{{Rule: "monthly", Reason: "it remembers for longer than history is kept", Changed: true}}, p.LeftOut)
	assert.Equal(t, testenv.Time("2026-03-04T12:00:00Z"), p.From, "the day before must be known too")
}

func TestPreviewOfManyAccountsTakesTheNearestAndSaysSo(t *testing.T) {
	config := []byte("plans: [{name: basic, rules: [{name: hour, limit: 1000, window: 1h, algorithm: fixed_window}]}]\naccounts:\n")
	for n := 1; n <= 400; n++ {
		config = fmt.Appendf(config, "  - {name: a%d, plan: basic}\n", n)
	}
	q := apptest.Start(t, string(config))
	const fill = `INSERT INTO %s SELECT id, 0, start, n * %d, n * %[2]d, '', '', n, n FROM (SELECT id, substr(name, 2)::int AS n FROM accounts) a,
		generate_series(timestamptz '2026-03-03Z', '2026-03-08 23:00Z', '%d hours') start`
	testenv.Execute(t, q.Config.DatabaseURL, fmt.Sprintf(fill, "usage_hours", 1, 1), fmt.Sprintf(fill, "usage_days", 24, 24))

	p := previewOf(q, `{"rules": [{"name": "hour", "limit": 1, "window": "1h", "algorithm": "fixed_window"}]}`)
	assert.EqualValues(t, 400, p.NearLimit)
	assert.Less(t, p.Replayed, p.NearLimit)
	require.Len(t, p.Accounts, int(p.Replayed))
	const hours = 6*24 - 12
	assert.Equal(t, preview.AccountPreview{Account: "a400", Requests: 400 * hours, Proposed: exactly(399 * hours), Rule: "hour"}, p.Accounts[0])
	assert.Equal(t, fmt.Sprint("a", 401-p.Replayed), p.Accounts[p.Replayed-1].Account)
}
