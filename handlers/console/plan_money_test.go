package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const pricedBasic = `
plans:
  - name: basic
    prices: [{when: {model: large}, per_million: {input_tokens: $3}}, {each: $0.01}]
    rules:
      - {name: tokens, counts: input_tokens, window: 1h, by: model, limit: 10, limits: {large: 5000, a: 1, b: 2, c: 3}}
      - {name: cap, counts: spend, window: month, limit: $500}`

func startPriced(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	q := start(t)
	q.Apply(pricedBasic)
	return q, q.SignIn("admin")
}

func TestPricesAreTypedAndReviewedAsMoney(t *testing.T) {
	q, admin := startPriced(t)
	assert.Contains(t, reviewEdit(admin).Text(), "Nothing. This is the same as the current version.")

	editor := submit(admin, admin.Get(editorPage), "do", "add price")
	changes := []string{
		"prices[1].when", "model: small", "prices[1].per_million", "input_tokens=0.25, Output_Tokens: $1,000", "prepaid", "on",
		"rules[0].limits", "large=6,000\r\na=1,b=2,c=3", "rules[1].limit", "", "rules[1].included", "20",
	}
	sentences := submit(admin, editor, append(changes, "do", "read")...).Body
	assert.Contains(t, sentences, "When model is small: $0.25 per million input tokens + $1,000 per million output tokens")
	assert.Contains(t, sentences, "Any other request: $0.01 each")
	assert.Regexp(t, `Spend a month per account.*\$20.* included.*then overage, with no cap`, sentences)

	review := submit(admin, editor, append(changes, "do", "review")...)
	for _, text := range []string{
		"rule tokens, limit for large From 5,000 To 6,000", "price when model is small To $0.25 per million", "The plan becomes prepaid.",
		"it counts by the label model", "the estimate does not follow spending and credits", "does not say what accounts would have spent",
	} {
		assert.Contains(t, review.Text(), text)
	}
	assert.NotContains(t, review.Text(), "order of prices")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.Check(byKey).Body, "balance_exhausted")
	assert.Contains(t, submit(admin, submit(admin, admin.Get(editorPage), "do", "up prices 1"), "do", "review").Text(), "order of prices")
	for _, page := range []apptest.Response{admin.Get("/console/plans/basic"), q.Customer("acme").Get("/portal/plan")} {
		assert.Contains(t, page.Text(), "When model is large $3 per million input tokens")
		assert.Contains(t, page.Text(), "large 6,000 Any other 10")
	}

	review = admin.Get(editorPage + "?version=2")
	assert.Contains(t, review.Text(), "Balances no longer limit requests.")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.Check(byKey).Expect(http.StatusOK).Body, `"spend":10000`)
}

func TestErrorsOfLabelsAndPricesAppearAtTheirField(t *testing.T) {
	_, admin := startPriced(t)
	for _, test := range []struct{ field, typed, id, want string }{
		{"rules[0].when", "large", "rules-0-when", "needs a name and a value"},
		{"rules[0].when", "model =", "rules-0-when", "For model: needs a value"},
		{"rules[0].when", `model = "large`, "rules-0-when", "closing quote"},
		{"rules[0].by", "", "rules-0-limits", `Needs "by"`},
		{"rules[0].limits", "gpt-4.1 = lots", "rules-0-limits", "For gpt-4.1: must be a whole number"},
		{"rules[0].limits", "a = 1, a = 2", "rules-0-limits", "appears twice"},
		{"rules[0].limit", "$5", "rules-0-limit", "Is money, which needs a rule with “spend” chosen after its limit"},
		{"rules[1].included", "501", "rules-1-included", `Is above "limit"`},
		{"rules[1].limit", "5 EUR", "rules-1-limit", "Is in EUR"},
		{"prices[0].per_million", "input_tokens = $1,5", "prices-0-per_million", "is ambiguous"},
		{"prices[0].when", "", "prices-1-when", "because price 1 matches"},
		{"prices[0].route", "images", "prices-0-route", "/"},
		{"prices[1].each", "lots", "prices-1-each", "Must be money such as $2.50."},
		{"prices[0].per_million", "", "prices-0-each", "Is required"},
	} {
		editor := reviewEdit(admin, test.field, test.typed).Expect(http.StatusUnprocessableEntity)
		assert.Contains(t, editor.Find("#field-"+test.id+"-problem").Text(), test.want, test)
	}
	editor := admin.Post("/console/new/plan", "do", "review", "name", "new", "prepaid", "on").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, editor.Find("#field-prepaid-problem").Text(), `Needs "prices"`)
}

func TestABlankOrInvalidPriceRaisesNoFalseError(t *testing.T) {
	_, admin := startPriced(t)
	withBlank := submit(admin, admin.Get(editorPage), "do", "add price")
	assert.Contains(t, submit(admin, withBlank, "do", "review").Text(), "Nothing. This is the same as the current version.")

	invalid := reviewEdit(admin, "prices[0].when", "large").Expect(http.StatusUnprocessableEntity).Text()
	assert.Contains(t, invalid, "needs a name and a value")
	assert.NotContains(t, invalid, "never apply")
}

func TestTheReviewWarnsOfAMisspeltUnit(t *testing.T) {
	_, admin := startPriced(t)
	const warning = `names the unit "input_token", where the plan also has "input_tokens"`
	assert.Contains(t, reviewEdit(admin, "prices[0].per_million", "input_token = $3").Text(), warning)
	assert.NotContains(t, reviewEdit(admin, "prices[0].per_million", "Input_Tokens = $4, gpu_a = $1, gpu_b = $2").Text(), "names the unit")
}

func TestTheReviewWarnsOfFreeChecksAndLostOverrides(t *testing.T) {
	q, admin := startPriced(t)
	q.Apply("accounts: [{name: acme, overrides: [{rule: cap, limit: $900}, {rule: tokens, label: large, extra: 7}]}]")
	editor := submit(admin, submit(admin, admin.Get(editorPage), "do", "remove prices 1"), "do", "remove rules 1")
	review := submit(admin, editor, "do", "review", "rules[0].by", "", "rules[0].limits", "").Text()
	assert.Contains(t, review, "Prices: a check that matches none of these is free.")
	assert.Contains(t, review, "cap = $900 is deleted")
	assert.Regexp(t, `tokens[^:]*large[^:]* is deleted`, review)
}

func TestAMergeKeepsBothOperatorsPrices(t *testing.T) {
	q, admin := startPriced(t)
	editor := admin.Get(editorPage)
	submit(admin, reviewEdit(admin, "prices[1].each", "0.02", "prepaid", "on"), "do", "save").Expect(http.StatusSeeOther)
	submit(admin, submit(admin, editor, "do", "review", "prices[0].per_million", "input_tokens = 4"), "do", "save").Expect(http.StatusSeeOther)
	assert.Regexp(t, `"prepaid":true,.*"input_tokens":4000000.*"each":20000`, q.API("GET /plans/basic", "").Body)
}

func TestTheReviewSaysWhatBecomesOfCountersByLabel(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	const labelled = `{"key": "the-main-key-of-acme", "labels": {"model": "large"}}`
	save := func(field, value, want string) {
		t.Helper()
		review := reviewEdit(admin, field, value)
		assert.Contains(t, review.Text(), want)
		submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	}
	assert.Equal(t, 2, q.Passes(2, labelled))

	save("rules[0].by", "model", "start from zero: hour. Counters that keep what was spent, for requests without the label model: hour.")
	assert.Equal(t, 3, q.Passes(4, labelled))
	assert.Equal(t, 1, q.Passes(2, byKey))
	save("rules[0].limit", "5", "name the plan. Counters that keep what was spent: hour. Estimated impact")
	assert.Equal(t, 2, q.Passes(3, labelled))
	save("rules[0].by", "", "keep what was spent, but only what requests without the label model spent: hour.")
	assert.Equal(t, 2, q.Passes(3, labelled))
	save("rules[0].by", "model", "resume what is left of their count under version 3")
	assert.Equal(t, 0, q.Passes(1, labelled))
}

func TestATrialShowsLabelsSpendAndTheBalance(t *testing.T) {
	q, admin := startPriced(t)
	submit(admin, reviewEdit(admin, "prepaid", "on"), "do", "save").Expect(http.StatusSeeOther)
	try := func(units string) string {
		return admin.Post("/console/try", "subject", "acme/main", "labels", "model: large", "units", units).Text()
	}
	assert.Contains(t, try(""), "A balance never resets")

	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$2"}`)
	page := try("input_tokens=1000")
	assert.Contains(t, page, "Spends $0.003")
	assert.Contains(t, page, "5,000 input tokens an hour per key when model is large")
	assert.Contains(t, admin.Post("/console/try", "subject", "acme/main").Text(), "Counted with all requests that lack the label model.")
	assert.Contains(t, page, "cap Allows: $500 left")
	assert.Contains(t, page, "Allows: $2 left")
	assert.Contains(t, try("spend=3"), "Exceeded: $2 left")
	assert.Regexp(t, `"spend":3,.*"name":"account:balance","limit":2000000`, q.API("GET /try?subject=acme&units=spend%3D3", "").Body)
}

func TestATrialShowsASpendBudgetAsMoneyWithoutPrices(t *testing.T) {
	q := start(t)
	q.Apply("accounts: [{name: acme, keys: [{name: main, spend_budget: $7}]}]")
	assert.Contains(t, q.SignIn("viewer").Post("/console/try", "subject", "acme/main").Text(), "Allows: $7 left $7 a month per key")
}

func TestTheCurrencyChangesUntilMoneyIsStored(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	assert.Contains(t, submit(admin, admin.Get("/console/settings"), "currency", "euro").Find("#field-currency-problem").Text(), "three-letter code")
	submit(admin, admin.Get("/console/settings"), "currency", " eur ").Expect(http.StatusSeeOther)

	opened := admin.Get("/console/settings")
	review := submit(admin, submit(admin, admin.Get(editorPage), "do", "add price"), "do", "review", "prices[0].each", "2")
	assert.Contains(t, review.Text(), "€2 each")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, submit(admin, opened, "currency", "USD").Expect(http.StatusUnprocessableEntity).Text(), "must stay EUR")

	fixed := admin.Get("/console/settings")
	assert.Contains(t, fixed.Text(), "The currency is EUR. It can no longer change")
	submit(admin, fixed, "product_name", "Acme").Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /settings", "").Body, `"currency":"EUR"`)
}
