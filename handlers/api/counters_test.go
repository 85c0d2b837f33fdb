package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/apptest"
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
	for bad, complaint := range map[string]string{
		`{"account": "nobody", "rule": "monthly", "used": 1}`:                `counters[1]: there is no account named "nobody"`,
		`{"account": "acme", "rule": "weekly", "used": 1}`:                   `counters[1]: there is no rule named "weekly"`,
		`{"account": "acme", "rule": "hour", "used": 1}`:                     "counters[1].key: is required",
		`{"account": "acme", "key": "other", "rule": "hour", "used": 1}`:     `there is no key named "other"`,
		`{"account": "acme", "key": "main", "rule": "hour", "used": -1}`:     "counters[1].used: must be a whole number",
		`{"account": "acme", "key": "main", "rule": "slots", "used": 1}`:     "counters[1].used: must be 0",
		`{"account": "acme", "key": "main", "rule": "split", "used": 1}`:     "counters[1].rule: is divided",
		`{"account": "ACME", "key": "main", "rule": "Monthly", "used": 1}`:   "counters[1]: is the same counter as counters[0]",
		`{"account": "acme", "plan": "basic", "rule": "monthly", "used": 1}`: "counters[1].plan: cannot be set beside account",
		`{"rule": "monthly", "used": 1}`:                                     "counters[1].account: is required",
	} {
		assert.Contains(t, q.API("PUT /counters", `{"counters": [`+good+`, `+bad+`]}`).Expect(http.StatusUnprocessableEntity).Detail(), complaint)
	}
	assert.Zero(t, used(`"account": "acme"`, 0), "a bad list sets nothing")

	assert.JSONEq(t, `{"set": 3}`, q.API("PUT /counters", `{"counters": [`+good+`,
		{"account": "acme", "key": "main", "rule": "hour", "used": 30},
		{"plan": "basic", "user": "u42", "rule": "hour", "used": 9}]}`).Expect(http.StatusOK).Body)
	assert.EqualValues(t, 700, used(`"account": "acme"`, 0))
	assert.EqualValues(t, 30, used(`"key": "the-secret-key-of-acme"`, 1))
	assert.EqualValues(t, 9, used(`"plan": "basic", "user": "u42"`, 1))
}
