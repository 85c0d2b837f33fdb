package portal_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func planRows(page apptest.Response) []string {
	return page.Find("#plans tr:not(.group)").Map(func(_ int, row *goquery.Selection) string {
		row.Find(".visually-hidden").Remove()
		row.Find("h2, p").AppendHtml(" ")
		return strings.Join(row.Children().Map(func(_ int, cell *goquery.Selection) string { return strings.Join(strings.Fields(cell.Text()), " ") }), " | ")
	})
}

func TestPlansAreComparedRowByRow(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: starter, max_keys: 2, rules: [{name: minute, limit: 120, window: 1m}, {name: monthly, limit: 1000, window: month}]}
  - name: agency
    listed: true
    prepaid: true
    prices: [{when: {model: large}, each: $2}]
  - name: business
    listed: true
    prices: [{each: $0.01}]
    rules:
      - {name: rpm, limit: 900, window: 60s, algorithm: token_bucket, burst: 50}
      - {name: maps, limit: 5, window: 1m, routes: [GET /maps]}
      - {name: allowance, included: 5000, limit: 9000, window: month}
accounts: [{name: acme, plan: starter, overrides: [{rule: minute, limit: 200}]}]`)
	q.Passes(3, `{"account": "acme"}`)
	customer := q.Customer("acme")
	assert.Equal(t, []string{
		" | starter Your plan | business Request this plan | agency Request this plan",
		"Requests a month per account | 1,000 3 used in this period | 5,000 included then overage, up to 9,000 in all | –",
		"Requests a minute per key | 200 adjusted for you, from 120 | 900 in bursts of up to 50 | –",
		"Requests a minute per key on GET /maps | – | 5 | –",
		"When model is large | – | – | $2 each",
		"Any other request | – | $0.01 each | free",
		"Payment | – | – | Prepaid, from a balance",
		"Keys you can hold | 2 | 10 | 10",
	}, planRows(customer.Get("/portal/plan")))

	customer.Post("/portal/ask-for-plan", "plan", "business").Expect(http.StatusSeeOther)
	plans := customer.Get("/portal/plan")
	assert.Equal(t, "Requested", textOf(plans, "#plan-business .choice"))
	assert.Equal(t, "Another request is waiting", textOf(plans, "#plan-agency .choice"))
}

func TestAPlanWithoutRouteCostsSharesTheRowOfPoints(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: starter, rules: [{name: monthly, limit: 1000, window: month}]}
  - {name: business, listed: true, costs: [{route: GET /maps, cost: 5}], rules: [{name: monthly, limit: 9000, window: month}]}
accounts: [{name: acme, plan: starter}]`)
	assert.Equal(t, []string{
		" | starter Your plan | business Request this plan",
		"Points a month per account | 1,000 0 used in this period | 9,000",
		"GET /maps | – | 5 points",
		"Any other request | 1 point | 1 point",
		"Keys you can hold | 10 | 10",
	}, planRows(q.Customer("acme").Get("/portal/plan")))
}

func TestAMoveToAPrepaidPlanWarnsOfMissingCredit(t *testing.T) {
	q := startWithMoney(t)
	q.Apply(`accounts: [{name: plain, next_plan: {plan: prepaid, at: period_end}}]`)
	customer := q.Customer("plain")
	assert.Contains(t, textOf(customer.Get("/portal/plan"), "#next-plan"), "unless credit is added")
	q.API("POST /accounts/plain/credits", `{"id": "pi_1", "amount": "$5"}`).Expect(http.StatusCreated)
	assert.NotContains(t, textOf(customer.Get("/portal/plan"), "#next-plan"), "credit")
}
