package console_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/limiter"
)

const sellingConfig = `
plans:
  - name: llm
    prepaid: true
    prices: [{each: $1}]
    rules:
      - {name: models, counts: spend, window: month, by: model, limit: $10, limits: {large: $5}}
      - {name: images, counts: images, window: day, by: size, limit: 10}
      - {name: tokens, counts: output_tokens, window: month, included: 1000}
accounts:
  - {name: acme, plan: llm, keys: [{name: main, secret: the-main-key-of-acme, spend_budget: $15}]}`

// startSelling returns a function that submits one of acme's forms as an admin.
func startSelling(t *testing.T) (_ *apptest.Instance, _ *apptest.Visitor, submit func(path string, fields ...string) apptest.Response) {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, sellingConfig)
	admin := q.SignIn("admin")
	return q, admin, func(path string, fields ...string) apptest.Response {
		return admin.Send(admin.Get(acmePage+path).Expect(http.StatusOK).Form("#submit", fields...))
	}
}

func TestAnOperatorAddsCreditAndCorrectsIt(t *testing.T) {
	q, admin, submit := startSelling(t)
	balance := func() model.Balance { return apptest.Decode[model.Balance](q.API("GET /accounts/acme/balance", "")) }
	submit("/new-credit", "amount", "20").Expect(http.StatusSeeOther)
	submit("/new-credit", "amount", "-2.50", "note", "Refund").Expect(http.StatusSeeOther)
	assert.Contains(t, admin.Get(acmePage+"/billing").Text(), "Correction · Refund")
	for range 2 {
		submit("/new-credit", "amount", "$5", "id", " pi_1 ").Expect(http.StatusSeeOther)
	}
	assert.Contains(t, submit("/new-credit", "amount", "6", "id", "pi_1").Expect(http.StatusConflict).Text(), "was already credited with $5")
	for amount, problem := range map[string]string{"": "is required", "0": "cannot be 0", "1,5": "is ambiguous", "€5": "currency"} {
		assert.Contains(t, submit("/new-credit", "amount", amount).Expect(http.StatusUnprocessableEntity).Find("#problems").Text(), problem)
	}
	assert.EqualValues(t, 22_500_000, balance().Balance)

	submit("/edit", "low_balance", "30").Expect(http.StatusSeeOther)
	submit("/edit", "display_name", "Acme").Expect(http.StatusSeeOther)
	assert.Contains(t, admin.Get(acmePage).Text(), "The balance is low: $22.50 is left.")
	submit("/edit", "low_balance", "").Expect(http.StatusSeeOther)
	assert.EqualValues(t, 1_000_000, balance().Low)
}

func TestSpendStaysMoneyAfterAMoveToAPlanWithoutPrices(t *testing.T) {
	q, admin, _ := startSelling(t)
	q.Apply("plans: [{name: priced, prices: [{each: $27}]}, {name: free}]\naccounts: [{name: acme, plan: priced}]")
	q.Check(`{"account": "acme"}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"plan": "free"}`).Expect(http.StatusOK)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	for _, page := range []apptest.Response{admin.Get(acmePage), q.Customer("acme").Get("/portal/usage")} {
		assert.Contains(t, page.Text(), "Spend $27")
		assert.NotContains(t, page.Text(), "27,000,000")
	}
}

func TestPagesWarnOfAComingPrepaidPlanUntilThereIsCredit(t *testing.T) {
	q, admin, _ := startSelling(t)
	q.Apply("plans: [{name: trial}]\naccounts: [{name: acme, plan: trial, next_plan: {plan: llm, at: period_end}}]")
	const warning = "every request will then be rate limited"
	customer := q.Customer("acme")
	assert.Contains(t, admin.Get(acmePage).Text(), warning)
	assert.Contains(t, customer.Get("/portal").Text(), warning)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$1"}`).Expect(http.StatusCreated)
	assert.NotContains(t, admin.Get(acmePage).Text()+customer.Get("/portal").Text(), warning)
}

func TestAStaleScheduleKeepsThePlanThatWasChosen(t *testing.T) {
	q, admin, _ := startSelling(t)
	q.Apply("plans: [{name: free}, {name: trial}]\naccounts: [{name: acme, plan: trial, next_plan: {plan: llm, at: period_end}}]")
	page := admin.Get(acmePage + "/next-plan")
	assert.Equal(t, "2026-04-01 00:00", page.Find("[name='next_plan.at']").AttrOr("value", ""))
	q.API("PATCH /accounts/acme", `{"plan": "llm", "next_plan": null}`).Expect(http.StatusOK)
	assert.Equal(t, "llm", admin.Send(page.Form("#submit")).Find("option[selected]").AttrOr("value", ""))
}

func TestLimitFormsTakeMoneyAndALabelsValue(t *testing.T) {
	_, admin, submit := startSelling(t)
	submit("/new-override", "rule", "models", "label", " model=small ", "kind", "limit", "amount", "7").Expect(http.StatusSeeOther)
	submit("/counter", "rule", "models", "label", "small", "used", "6.50").Expect(http.StatusSeeOther)
	submit("/counter", "rule", model.SpendBudgetRule, "key", "main", "used", "3").Expect(http.StatusSeeOther)
	assert.Contains(t, submit("/new-override", "rule", "tokens", "label", "small", "amount", "7").Find("#problems").Text(), `needs a rule with "by"`)

	page := admin.Get(acmePage + "/limits?open=models")
	assert.Contains(t, page.Text(), "models for model small set to $7")
	assert.Contains(t, admin.Get(acmePage+"/keys/main").Text(), "$3 of $15 used")
	admin.Send(admin.Get(page.Find(".values .top-up").AttrOr("href", "")).Form("#submit", "amount", "1")).Expect(http.StatusSeeOther)
	page = admin.Get(acmePage + "/limits?open=models")
	assert.Equal(t, []string{"$6.50 of $8 used", "$0 of $5 used"}, []string{page.Find(".values .used").First().Text(), page.Find(".values .used").Last().Text()})
	adjust := admin.Get(page.Find(".values .reset").AttrOr("href", "")).Form("#submit").Values
	assert.Equal(t, []string{"models", "small"}, []string{adjust.Get("rule"), adjust.Get("label")})
}

func TestAnOperatorSetsAKeysLabelsAndClearsThoseOfARevokedOne(t *testing.T) {
	q, admin, submit := startSelling(t)
	labels := func() model.Labels {
		return apptest.Decode[model.Key](q.API("GET /accounts/acme/keys/main", "")).Labels
	}
	assert.Contains(t, submit("/keys/main/edit", "labels", "search").Find("#problems").Text(), "needs a name and a value")
	submit("/keys/main/edit", "labels", "Project: search, team=a").Expect(http.StatusSeeOther)
	assert.Equal(t, model.Labels{"project": "search", "team": "a"}, labels())

	q.API("PATCH /accounts/acme/keys/main", `{"labels": {"project": "a, b"}}`).Expect(http.StatusOK)
	submit("/keys/main/edit", "spend_budget", "").Expect(http.StatusSeeOther)
	assert.Equal(t, model.Labels{"project": "a, b"}, labels())

	q.API("DELETE /accounts/acme/keys/main", "").Expect(http.StatusNoContent)
	assert.Equal(t, "Edit the labels", admin.Get(acmePage+"/keys/main").Find("#edit").Text())
	submit("/keys/main/edit", "labels", "").Expect(http.StatusSeeOther)
	assert.Empty(t, labels())
}

func TestTheOverviewFindsValuesSpendAndIncludedAmounts(t *testing.T) {
	q, admin, submit := startSelling(t)
	submit("/new-credit", "amount", "100").Expect(http.StatusSeeOther)
	q.Apply(`accounts: [{name: other, plan: llm}]`)
	q.API("POST /accounts/other/credits", `{"id": "first", "amount": "$5"}`).Expect(http.StatusCreated)
	q.Passes(5, `{"key": "the-main-key-of-acme", "labels": {"model": "large"}}`)
	q.Passes(9, `{"key": "the-main-key-of-acme", "labels": {"model": "unlisted"}}`)
	q.Passes(1, `{"account": "other", "labels": {"size": "xl"}, "units": {"images": 8, "output_tokens": 5000}}`)

	dollars := model.Measure{Unit: "spend", Currency: "USD"}
	want := []report.NearQuota{
		{Account: "acme", Rule: "models", Label: "large", Used: 5_000_000, Limit: 5_000_000, Measure: dollars},
		{Account: "acme", Key: "main", Rule: model.SpendBudgetRule, Used: 14_000_000, Limit: 15_000_000, Measure: dollars},
		{Account: "acme", Rule: "models", Label: "unlisted", Used: 9_000_000, Limit: 10_000_000, Measure: dollars},
		{Account: "other", Rule: "images", Label: "xl", Used: 8, Limit: 10, Measure: model.Measure{Unit: "images"}},
		{Account: "other", Rule: "tokens", Used: 5000, Limit: limiter.MaxAmount, Included: 1000, Measure: model.Measure{Unit: "output_tokens"}},
	}
	apptest.Eventually(t, "all are listed", func() bool { return slices.Equal(want, overviewOf(q).NearQuota) })
	text := admin.Get("/console").Text()
	assert.Contains(t, text, "acme has used up its quota “models” for model large. $5 of $5 used")
	assert.Contains(t, text, "other is past the included amount of its quota “tokens”. 5,000 of 1,000 output tokens used")
	assert.Contains(t, text, "Spend $15")
}
