package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/write/control"
)

const moneyConfig = `
settings: {currency: eur}
plans:
  - name: api
    prepaid: true
    prices:
      - {when: {Model: [large, huge]}, per_million: {Input_Tokens: 3 EUR, output_tokens: "€1,500.25"}}
      - {each: 100}
    rules:
      - {name: cap, counts: spend, window: month, limit: €500, included: €20}
      - {name: projects, counts: spend, window: month, by: project, limit: €5, limits: {search: €0.50}}
      - {name: calls, window: month, included: 1000}
accounts:
  - name: acme
    plan: api
    low_balance: €2
    overrides: [{rule: projects, label: ads, limit: €7}]
    keys: [{name: main, spend_budget: €9, labels: {project: search}}]
`

func TestExportAndDifferencesWriteMoneyAsMoney(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	differences := q.Apply(moneyConfig).Body
	for _, want := range []string{
		"€3 per million input tokens + €1,500.25 per million output tokens", "€0.0001 each", "projects (ads) = €7", `"to":"€9"`, `"to":"€2"`,
		"€20 a month per account included, then overage up to €500 in all", "€5 a month per account and project, except €0.50 for search",
		"1,000 requests a month per account included, then overage with no cap",
	} {
		assert.Contains(t, differences, want)
	}

	export := q.API("GET /config", "").Body
	for _, want := range []string{
		"currency: EUR", "{when: {model: [large, huge]}, per_million: {input_tokens: €3, output_tokens: €1500.25}}", "{each: €0.0001}",
		"{name: cap, limit: €500, window: month", "{name: calls, window: month", "limits: {search: €0.50}", "{rule: projects, limit: €7, label: ads}",
		"low_balance: €2", "spend_budget: €9, labels: {project: search}",
	} {
		assert.Contains(t, export, want)
	}
	assert.Empty(t, apptest.Decode[control.Outcome](q.Apply(export)).Changes)

	answer := q.API("GET /plans/api", "")
	plan := apptest.Decode[model.PlanVersion](answer)
	assert.EqualValues(t, 500_000_000, plan.Rules[0].Limit)
	assert.EqualValues(t, 1_000_000_000_000, plan.Rules[2].Limit)
	assert.Equal(t, plan.Version, apptest.Decode[model.PlanVersion](q.API("PUT /plans/api", answer.Body).Expect(http.StatusOK)).Version)
}

func TestBadMoneyAndLabelsNameTheFieldAndChangeNothing(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, moneyConfig)
	q.API("POST /accounts/acme/credits", `{"id": "a", "amount": "€140000000"}`).Expect(http.StatusCreated)
	before := q.API("GET /config", "").Body
	const plan, apply, credits = "PUT /plans/new", "POST /config/apply", "POST /accounts/acme/credits"
	for _, test := range []struct{ route, body, want string }{
		{plan, `{"prices": [{"each": 1.5}]}`, `prices[0].each: has the wrong type; write a count as a whole number, and money`},
		{plan, `{"prices": [{"when": {"model": 4}, "each": "€1"}]}`, `prices[0].when.model: has the wrong type`},
		{plan, `{"prices": [{"each": "€1,5"}]}`, `prices[0].each: "€1,5" is ambiguous; write decimals after a dot, as in €2.50`},
		{plan, `{"prices": [{"per_million": {"in": "$3"}}]}`, `prices[0].per_million.in: is in $, but the setting "currency" is EUR`},
		{plan, `{"prices": [{"per_million": {"cost": 1}}]}`, `prices[0].per_million: "cost" is not a unit that can have a price`},
		{plan, `{"prices": [{"each": 1}, {"route": "/a"}]}`, "prices[1]: can never apply, because prices[0] matches the same checks first"},
		{plan, `{"prepaid": true}`, `prepaid: needs "prices"`},
		{plan, `{"prepaid": true, "anonymous": true, "prices": [{}]}`, "prepaid: cannot be combined with anonymous"},
		{plan, `{"rules": [{"name": "r", "window": "1m", "limit": 1, "limits": {"a": 1}}]}`, `rules[0].limits: needs "by"`},
		{plan, `{"rules": [{"name": "r", "window": "1m", "by": "m", "limits": {"a": 1}}]}`, "rules[0].limit: is required, for the values"},
		{plan, `{"rules": [{"name": "r", "window": "month", "limit": 0, "included": 1}]}`, `rules[0].included: is above "limit"; lower it`},
		{plan, `{"rules": [{"name": "r", "window": "1m", "included": 1}]}`, "rules[0].included: needs a quota"},
		{plan, `{"rules": [{"name": "r", "window": "1m", "limit": "€5"}]}`, `rules[0].limit: is money, which needs a rule with "counts: spend"`},
		{plan, `{"rules": [{"name": "r", "window": "1m", "limit": 1, "when": {"m": []}}]}`, "rules[0].when.m: needs from 1 to 256 values"},
		{apply, "plans:\n  - name: new\n    prices:\n      - each: $3", `line 4: plans[0].prices[0].each: is in $, but the setting`},
		{apply, "plans: [{name: new, prices: [{each: €1,5}]}]", "plans[0].prices[0]: a comma inside braces ends the value"},
		{apply, "settings: {currency: USD}", "settings.currency: must stay EUR"},
		{"PATCH /settings", `{"currency": "euro"}`, "currency: must be a currency's three-letter code"},
		{"PATCH /accounts/acme", `{"low_balance": "2.50"}`, "low_balance: must be money such as €2.50"},
		{"PATCH /accounts/acme/keys/main", `{"labels": {"a":"1","b":"1","c":"1","d":"1","e":"1","f":"1","g":"1","h":"1","i":"1"}}`, "labels: at most 8"},
		{"POST /accounts/acme/top-ups", `{"rule": "calls", "amount": "€5"}`, "amount: is money"},
		{"POST /accounts/acme/requests", `{"rule": "cap", "amount": "$5"}`, "amount: is in $"},
		{credits, `{"id": " ", "amount": 1}`, "id: is required"},
		{credits, `{"id": "b", "amount": "€0"}`, "amount: cannot be 0"},
		{credits, `{"id": "b", "amount": "€1000000"}`, "amount: would take the account's credits past €140,737,488.355328"},
	} {
		assert.Contains(t, q.API(test.route, test.body).Expect(http.StatusUnprocessableEntity).Detail(), test.want)
	}
	assert.Equal(t, before, q.API("GET /config", "").Body)
	assert.EqualValues(t, 140_000_000_000_000, apptest.Decode[model.Balance](q.API("GET /accounts/acme/balance", "")).Granted)
}

func TestApplyPointsOutFreeChecks(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	assert.Empty(t, apptest.Decode[control.Outcome](q.Apply(moneyConfig)).Warnings)
	warnings := apptest.Decode[control.Outcome](q.Apply("plans: [{name: new, prices: [{route: /a, each: €1}]}]")).Warnings
	if assert.Len(t, warnings, 1) {
		assert.Contains(t, warnings[0].String(), "plans[0].prices: a check that matches none of these is free")
	}
}

func TestPruningSkipsAccountsWithCredits(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, moneyConfig+"  - {name: idle, plan: api}")
	q.API("POST /accounts/acme/credits", `{"id": "a", "amount": "€5", "note": "Welcome"}`, "Idempotency-Key: k").Expect(http.StatusCreated)
	assert.Contains(t, q.API("GET /audit?search=credit", "").Body, "added a credit to the account")

	outcome := apptest.Decode[control.Outcome](q.API("POST /config/apply?prune=true", "accounts: []").Expect(http.StatusOK))
	assert.Equal(t, []string{"acme"}, outcome.Skipped)
	q.API("GET /accounts/idle", "").Expect(http.StatusNotFound)
	q.Check(`{"account": "acme"}`).Expect(http.StatusOK)
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
}
