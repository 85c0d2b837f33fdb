package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const moneyConfig = `
plans:
  - name: prepaid
    prepaid: true
    upgrade_url: https://example.com/pay?account={account}
    prices: &prices
      - {when: {model: large}, per_million: {output_tokens: $15}}
      - {each: $0.04}
  - name: invoiced
    prices: *prices
    rules:
      - {name: tokens, counts: output_tokens, window: month, included: 1000}
      - {name: cap, counts: spend, window: month, limit: $10}
  - {name: free}
accounts:
  - name: acme
    plan: prepaid
    keys:
      - {name: main, secret: the-main-key-of-acme}
      - {name: capped, secret: the-capped-key-of-acme, spend_budget: $0.08}
  - {name: globex, plan: invoiced}
  - {name: plain, plan: free, keys: [{name: main}]}`

const byMainKey = `{"key": "the-main-key-of-acme"}`

func startWithMoney(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, moneyConfig)
}

func credit(q *apptest.Instance, id, amount string) {
	q.API("POST /accounts/acme/credits", fmt.Sprintf(`{"id": %q, "amount": %q, "note": "Paid by card"}`, id, amount)).Expect(http.StatusCreated)
}

// storeUsage relies on the API storing the latest usage before it answers.
func storeUsage(q *apptest.Instance) {
	q.API("GET /usage", "").Expect(http.StatusOK)
}

func textOf(page apptest.Response, selector string) string {
	return strings.Join(strings.Fields(page.Expect(http.StatusOK).Find(selector).Text()), " ")
}

func TestTheBalanceIsShownInEveryState(t *testing.T) {
	q := startWithMoney(t)
	customer := q.Customer("acme")
	assert.Contains(t, textOf(customer.Get("/portal"), "#answer"), "No credit yet")

	credit(q, "pi_1", "$1")
	q.Passes(21, byMainKey)
	page := customer.Get("/portal")
	assert.Equal(t, "$0.16", textOf(page, "#balance"))
	assert.Equal(t, "$0.84", textOf(page, "#period-spend"))
	assert.Contains(t, textOf(page, "#answer"), "The balance is low. Once it is used up, every request is rate limited.")
	assert.Equal(t, "https://example.com/pay?account=acme", page.Find("#remedy a").AttrOr("href", ""))

	reservation := q.Check(`{"account": "acme", "reserve": true, "labels": {"model": "large"}, "units": {"output_tokens": 10}}`).Answer().Reservation
	q.Do("POST /check/settle", `{"reservation": "`+reservation+`", "units": {"output_tokens": 100001}}`, "Authorization: Bearer "+q.Config.AdminToken).Expect(http.StatusOK)
	page = customer.Get("/portal")
	assert.Equal(t, "-$1.34", textOf(page, "#balance"))
	assert.Contains(t, textOf(page, "#spending"), "Used up")
	assert.Contains(t, textOf(page, "#overdrawn"), "below zero")

	q.API("PATCH /accounts/acme", `{"plan": "free"}`).Expect(http.StatusOK)
	page = customer.Get("/portal")
	assert.Equal(t, "-$1.34", textOf(page, "#balance"))
	assert.Contains(t, textOf(page, "#not-prepaid"), "The plan free is not prepaid")
	assert.NotContains(t, textOf(page, "#answer"), "credit")

	q.Redis.Stop()
	assert.Contains(t, textOf(customer.Get("/portal"), "#balance-saved"), "its last saved value")
}

func TestHowLongTheBalanceLastsIsSaidOnceEnoughIsKnown(t *testing.T) {
	q := startWithMoney(t)
	credit(q, "pi_1", "$10")
	q.Passes(25, byMainKey)
	storeUsage(q)
	assert.Empty(t, textOf(q.Customer("acme").Get("/portal"), "#lasts"))
	awaitEstimate := func(want string) { // A slow query's result is reused for a moment.
		customer := q.Customer("acme")
		apptest.Eventually(t, want, func() bool { return textOf(customer.Get("/portal"), "#lasts") == want })
	}
	q.Clock.Advance(2 * time.Hour)
	awaitEstimate("On track to last about 18 hours: $1 was spent in the last 2 hours.")
	q.Clock.Advance(70 * time.Hour)
	awaitEstimate("On track to last about 27 days: $1 was spent in the last 3 days.")
}

func TestEachSignInSeesOnlyItsShareOfTheMoney(t *testing.T) {
	q := startWithMoney(t)
	for i := range 51 {
		credit(q, fmt.Sprint("pi_", i), "$1")
	}
	customer, holder := q.Customer("acme"), q.KeyHolder("the-main-key-of-acme")
	first := customer.Get("/portal/credits")
	assert.Equal(t, 50, first.Find(".credits li").Length())
	assert.Contains(t, first.Text(), "$51 credited, less $0 spent, leaves $51.")
	assert.Equal(t, 1, customer.Get("/portal/credits?page=2").Find(".credits li").Length())
	for _, page := range []apptest.Response{first, customer.Get("/portal")} {
		assert.Contains(t, textOf(page, ".credits"), "Paid by card")
		assert.NotRegexp(t, `pi_|· by `, textOf(page, ".credits"))
	}
	assert.Regexp(t, `· by .* pi_50`, textOf(q.SignIn("viewer").Get("/console/accounts/acme/credits"), ".credits"))

	assert.NotRegexp(t, `\$51|Paid by card`, holder.Get("/portal").Expect(http.StatusOK).Text())
	assert.NotRegexp(t, `\$|Balance|Spend|Labels`, q.Customer("plain").Get("/portal").Expect(http.StatusOK).Text())
}

func TestRefusalsByMoneyHaveTheirCauseAndAdvice(t *testing.T) {
	q := startWithMoney(t)
	credit(q, "pi_1", "$0.20")
	assert.Equal(t, 2, q.Passes(3, `{"key": "the-capped-key-of-acme"}`))
	// Without its label, this check would cost $0.04 and pass.
	q.Check(`{"key": "the-main-key-of-acme", "labels": {"model": "large"}, "units": {"output_tokens": 10000}}`).Expect(http.StatusTooManyRequests)
	storeUsage(q)

	customer := q.Customer("acme")
	page := customer.Get("/portal")
	const overBalance = "It cost $0.15, more than was left of the balance. "
	assert.Contains(t, page.Text(), overBalance+stillRefused+"the balance does not cover it, so waiting cannot help. Add credit")
	assert.Contains(t, page.Text(), "It was over the key's spend budget of $0.08. "+stillRefused)
	assert.Contains(t, page.Text(), "Raise the key's spend budget")
	assert.Contains(t, textOf(page, "#no-spend-budget-capped"), "The key capped has used up its spend budget of $0.08.")
	assert.Contains(t, q.KeyHolder("the-main-key-of-acme").Get("/portal").Text(), "The account's owner can add credit.")

	credit(q, "pi_2", "$5")
	customer.Send(customer.Get("/portal/keys/capped/edit").Form("#submit", "spend_budget", "2")).Expect(http.StatusSeeOther)
	assert.Contains(t, customer.Get("/portal").Text(), overBalance+passesNow)
	assert.Equal(t, "$0.08 of $2 used", textOf(customer.Get("/portal/keys/capped"), "#limits .used"))
	assert.Contains(t, textOf(customer.Get("/portal/keys"), "tbody"), "$2")
}

func TestOverageAndWhatEachModelCost(t *testing.T) {
	q := startWithMoney(t)
	customer := q.Customer("globex")
	const large = `{"account": "globex", "labels": {"model": "large", "project": "search"}, "units": {"output_tokens": 600}}`
	q.Passes(1, large)
	tokens := textOf(customer.Get("/portal"), "#rule-tokens")
	assert.Contains(t, tokens, "No overage so far. It starts after another 400 output tokens.")
	assert.Contains(t, tokens, "Overage is forecast to start on Mar 16. On track for about 957 output tokens of overage.")

	q.Passes(1, large)
	q.Passes(1, `{"account": "globex", "labels": {"model": "small"}}`)
	storeUsage(q)
	page := customer.Get("/portal")
	assert.Equal(t, "1,200 output tokens used, 1,000 included", textOf(page, "#rule-tokens .used"))
	assert.Equal(t, "no cap", textOf(page, "#rule-tokens .remaining"))
	assert.Contains(t, textOf(page, "#rule-tokens"), "Overage so far: 200 output tokens")
	assert.Equal(t, "$0.058 of $10 used", textOf(page, "#rule-cap .used"))
	assert.NotRegexp(t, `000,000|999,999|output_tokens`, page.Text())
	assert.Regexp(t, `small.*\$0.04.*large.*\$0.018`, customer.Get("/portal/usage?metric=unit:spend").Text())
	assert.Regexp(t, `search.*\$0.018`, customer.Get("/portal/usage?metric=unit:spend&by=project").Text())

	customer.Send(customer.Get("/portal/ask-for-more?rule=cap").Form("#submit", "amount", "25")).Expect(http.StatusSeeOther)
	q.API("POST /requests/1/grant", "").Expect(http.StatusOK)
	assert.Equal(t, "$0.058 of $35 used", textOf(customer.Get("/portal"), "#rule-cap .used"))
	q.API("PATCH /accounts/globex", `{"plan": "free"}`).Expect(http.StatusOK)
	assert.Contains(t, textOf(customer.Get("/portal/plan"), "#requests"), "$25 more (cap quota)")
}
