package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestSettingManyCounters(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: basic
    rules:
      - {name: monthly, limit: 1000, window: month}
      - {name: hour, limit: 100, window: 1h}
      - {name: slots, limit: 5, algorithm: concurrency, routes: [/stream]}
      - {name: split, limit: 5, window: 1s, consistency: divided, routes: [/split]}
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: the-secret-key-of-acme}]}
`)
	const good = `{"account": "acme", "rule": "monthly", "used": 700}`
	used := func(subject string, rule int) int64 {
		return q.Check(`{"peek": true, ` + subject + `}`).Answer().Rules[rule].Used
	}
	for bad, wantDetail := range map[string]string{
		`{"account": "nobody", "rule": "monthly", "used": 1}`:                `counters[1]: there is no account named "nobody"`,
		`{"account": "acme", "rule": "weekly", "used": 1}`:                   `counters[1]: there is no rule named "weekly"`,
		`{"account": "acme", "rule": "hour", "used": 1}`:                     "counters[1].key: is required",
		`{"account": "acme", "key": "other", "rule": "hour", "used": 1}`:     `there is no key named "other"`,
		`{"account": "acme", "key": "main", "rule": "hour", "used": -1}`:     "counters[1].used: must be a whole number",
		`{"account": "acme", "key": "main", "rule": "slots", "used": 1}`:     "counters[1].used: must be 0",
		`{"account": "acme", "key": "main", "rule": "split", "used": 1}`:     "counters[1].rule: is divided",
		`{"account": "ACME", "key": "main", "rule": "Monthly", "used": 1}`:   "counters[1]: is the same counter as counters[0]",
		`{"account": "acme", "plan": "basic", "rule": "monthly", "used": 1}`: "counters[1].plan: cannot be combined with account",
		`{"account": "acme", "rule": "monthly", "used": 1.5}`:                "line 1: counters[1].used: must be a whole number",
		`{"account": "acme", "rule": "monthly", "used": "1.250"}`:            "counters[1].used: 1.250 could be a decimal",
		`{"account": "acme", "rule": "monthly", "used": null}`:               "counters[1].used: is required",
		`{"account": "acme", "rule": "monthly", "amount": 1}`:                `counters[1]: unknown field "amount"`,
		`{"rule": "monthly", "used": 1}`:                                     "counters[1].account: is required",
	} {
		assert.Contains(t, q.API("PUT /counters", `{"counters": [`+good+`, `+bad+`]}`).Expect(http.StatusUnprocessableEntity).Detail(), wantDetail)
	}
	assert.Zero(t, used(`"account": "acme"`, 0), "a bad list sets nothing")

	assert.JSONEq(t, `{"set": 3}`, q.API("PUT /counters", `{"counters": [`+good+`,
		{"account": "acme", "key": "main", "rule": "hour", "used": 30},
		{"plan": "basic", "user": "u42", "rule": "hour", "used": 9}]}`).Expect(http.StatusOK).Body)
	assert.EqualValues(t, 700, used(`"account": "acme"`, 0))
	assert.EqualValues(t, 30, used(`"key": "the-secret-key-of-acme"`, 1))
	assert.EqualValues(t, 9, used(`"plan": "basic", "user": "u42"`, 1))
}

const acmeWithAQuota = `
plans: [{name: basic, rules: [{name: monthly, limit: 10000, window: month, per: key}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: the-secret-key-of-acme}]}]`

// counterRoutes has a body for each way to set acme's counter, with "…" for its fields.
var counterRoutes = map[string]string{
	"PUT /counters":                       `{"counters": [{"account": " acme\t", "rule": "Monthly ", …}]}`,
	"PUT /accounts/acme/counters/monthly": `{…}`,
}

func usedByAcme(q *apptest.Instance) int64 {
	return q.Check(`{"peek": true, "key": "the-secret-key-of-acme"}`).Answer().Rules[0].Used
}

func TestCountersAreReadAsAConfigFileIs(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, acmeWithAQuota)
	for route, body := range counterRoutes {
		for used, want := range map[string]int64{`1250.0`: 1250, `"1251"`: 1251, `" 1,252 "`: 1252, `2e3`: 2000} {
			q.API(route, "\ufeff"+strings.Replace(body, "…", `"key": " main ", "used": `+used, 1)).Expect(http.StatusOK)
			assert.Equal(t, want, usedByAcme(q), route)
		}
		assert.Contains(t, q.API(route, "").Expect(http.StatusBadRequest).Detail(), "empty")
		assert.Contains(t, q.API(route, `{"used": 1`).Expect(http.StatusBadRequest).Detail(), "not valid")
	}
}

func TestAListOfCountersSpansSeveralWrites(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: basic, rules: [{name: hour, limit: 10000, window: 1h, per: user}]}]")
	items := make([]string, 2100)
	for i := range items {
		items[i] = fmt.Sprintf(`{"plan": "basic", "rule": "hour", "user": " %d", "used": %[1]d}`, i)
	}
	list := `{"counters": [` + strings.Join(items, ",\n") + "]}"

	refusal := q.API("PUT /counters", strings.Replace(list, `"hour", "user": " 2099"`, `"day", "user": "x"`, 1))
	assert.Contains(t, refusal.Expect(http.StatusUnprocessableEntity).Detail(), `line 2100: counters[2099]: there is no rule named "day"`)
	assert.Empty(t, auditedCounters(t, q))

	q.API("PUT /counters", list).Expect(http.StatusOK)
	assert.Len(t, auditedCounters(t, q), len(items))
	assert.EqualValues(t, 2099, q.Check(`{"peek": true, "plan": "basic", "user": " 2099"}`).Answer().Rules[0].Used)
}

func auditedCounters(t *testing.T, q *apptest.Instance) []string {
	t.Helper()
	return testenv.Query[string](t, q.Config.DatabaseURL, "SELECT name FROM audit WHERE kind = 'counter'")
}

func TestNoCounterIsSetWithoutAnAuditEntry(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, acmeWithAQuota)
	testenv.Execute(t, q.Config.DatabaseURL, "ALTER TABLE audit ADD CHECK (kind <> 'counter')")
	for route, body := range counterRoutes {
		assert.GreaterOrEqual(t, q.API(route, strings.Replace(body, "…", `"key": "main", "used": 5`, 1)).Status, http.StatusInternalServerError)
		assert.Zero(t, usedByAcme(q), route)
	}
}

func TestARevocationDoesNotWaitForCountersThatWaitForRedis(t *testing.T) {
	t.Parallel()
	for route, body := range counterRoutes {
		q := apptest.Start(t, acmeWithAQuota)
		q.API("POST /accounts/acme/keys", `{"name": "leaked"}`).Expect(http.StatusCreated)
		require.NoError(t, q.Redis.Client.Do(t.Context(), "CLIENT", "PAUSE", time.Hour.Milliseconds(), "WRITE").Err())
		var setter sync.WaitGroup
		setter.Go(func() {
			assert.Equal(t, http.StatusOK, q.API(route, strings.Replace(body, "…", `"key": "main", "used": 5`, 1)).Status)
		})
		apptest.Eventually(t, "a script waits", func() bool {
			return !strings.Contains(q.Redis.Client.Info(t.Context(), "clients").Val(), "\nblocked_clients:0")
		})

		q.API("DELETE /accounts/acme/keys/leaked", "").Expect(http.StatusNoContent)
		require.NoError(t, q.Redis.Client.ClientUnpause(t.Context()).Err())
		setter.Wait()
		assert.EqualValues(t, 5, usedByAcme(q))
	}
}
