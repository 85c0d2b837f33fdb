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

// answerOf joins what is left, when it runs out, and what helps.
func answerOf(page apptest.Response) string {
	return strings.TrimSuffix(textOf(page, "#left")+" | "+textOf(page, "#verdict")+" | "+textOf(page, "#remedy"), " | ")
}

func checkOf(account, fields string) string {
	return `{"key": "the-main-secret-of-` + account + `"` + fields + `}`
}

// The clock starts at noon on March 10, when 9.5 of the month's 31 days have passed.
func TestTheOverviewOpensWithWhatBindsFirst(t *testing.T) {
	s := startRefusals(t)
	const monthly, daily = "{name: monthly, limit: 1000, window: month}", "{name: daily, limit: 1000, window: day}"
	for account, c := range map[string]struct{ rules, check, subject, answer string }{
		"unused":  {monthly, "", "Monthly quota", "1,000 requests left | Nothing used yet"},
		"lasting": {monthly, `"cost": 125`, "Monthly quota", "875 requests left | On track to use 41%"},
		"short":   {monthly, `"cost": 500`, "Monthly quota", "500 requests left | Runs out on Mar 20, 12 days before it resets | Request more"},
		"spent":   {monthly, `"cost": 1000`, "Monthly quota", "0 requests left | Used up. Rate limited until it resets on Apr 1 | Request more"},
		"sooner": {
			monthly + ", " + daily, `"cost": 750`, "Daily quota", "250 requests left | Runs out in 4 hours, 8 hours before it resets | Request more",
		},
		"longer": {
			daily + ", " + monthly, `"cost": 1000`, "Monthly quota", "0 requests left | Used up. Rate limited until it resets on Apr 1 | Request more",
		},
		"included": {
			"{name: tokens, counts: tokens, included: 1000, window: month}", `"units": {"tokens": 500}`, "Monthly quota “tokens”",
			"500 tokens left before overage | Overage starts on Mar 20, 12 days before it resets",
		},
		"uncapped": {
			"{name: monthly, included: 1000, window: month}", `"cost": 1900`, "Monthly quota",
			"900 requests of overage | On track for about 5,200 of overage",
		},
		"capped": {
			"{name: monthly, included: 100, limit: 1000, window: month}", `"cost": 500`, "Monthly quota",
			"500 requests left | Runs out on Mar 20, 12 days before it resets | Request more",
		},
		"by": {
			"{name: monthly, by: model, limit: 1000, limits: {large: 100, huge: 0}, window: month}", `"cost": 50, "labels": {"model": "large"}`,
			"Monthly quota · when model is large", "50 requests left | Runs out on Mar 20, 12 days before it resets | Request more",
		},
		"each": {
			"{name: monthly, per: key, limit: 1000, window: month}", `"cost": 125`, "Monthly quota · busiest key: main",
			"875 requests left | On track to use 41%",
		},
		"users": {
			"{name: monthly, per: user, limit: 10, window: month}", "", "",
			"No shared quota | The quotas below apply to each key, user, address or kind of request",
		},
		"closed": {"{name: hour, limit: 0, window: 1h}", "", "Rate limit “hour”", "0 requests left | The limit is 0, so requests are rate limited until it is raised"},
		"hourly": {
			monthly + ", {name: hour, per: account, limit: 10, window: 1h}", `"cost": 10`, "Rate limit “hour”",
			"0 requests left | Rate limited for now, at 10 requests an hour",
		},
		"paced": {"{name: minute, limit: 10, window: 1m}", "", "", "No quota to run out of | Only the rate limits below apply"},
		"open":  {"", "", "", "No limits | There is no quota to run out of, and no rate limit"},
	} {
		s.add(account, c.rules, "")
		if c.check != "" {
			s.Check(checkOf(account, ", "+c.check)).Expect(http.StatusOK)
		}
		page := s.Customer(account).Get("/portal")
		assert.Equal(t, c.answer, answerOf(page), account)
		assert.Equal(t, c.subject, textOf(page, "#answer-subject"), account)
	}
	assert.Zero(t, s.Customer("spent").Get("/portal").Find(".notice").Length(), "no notice repeats the answer")
	assert.Contains(t, answerOf(s.KeyHolder("the-main-secret-of-short").Get("/portal")), "The account's owner can request more.")

	customer := s.Customer("short")
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "5000").Expect(http.StatusSeeOther)
	assert.Regexp(t, `5,000 more.*Waiting$`, textOf(customer.Get("/portal"), "#remedy"))
}

func TestTheAnswerSaysWhatStandsInTheWayOfAForecast(t *testing.T) {
	s := startRefusals(t)
	s.Clock.Set("2026-04-01T01:00:00Z")
	s.add("acme", "{name: monthly, limit: 1000, window: month}", "")
	s.Check(checkOf("acme", `, "cost": 500`)).Expect(http.StatusOK)
	answer := func(path string) string { return answerOf(s.Customer("acme").Get(path)) }
	assert.Equal(t, "500 requests left | Too early in the period to forecast", answer("/portal"))

	s.Clock.Set("2026-04-11T00:00:00Z")
	s.Apply(`accounts: [{name: acme, next_plan: {plan: large, at: "2026-04-15"}}]`)
	assert.Equal(t, "500 requests left | No forecast, since the plan changes before it resets", answer("/portal"))

	s.API("PATCH /accounts/acme/keys/main", `{"budget": 1}`).Expect(http.StatusOK)
	s.Passes(1, checkOf("acme", ""))
	assert.Regexp(t, `^0 requests left \| Used up.* \| Raise the budget$`, answer("/portal/keys/main"))
	s.API("PATCH /accounts/acme/keys/main", `{"paused": true}`).Expect(http.StatusOK)
	assert.Equal(t, "The key is paused | Every request is rejected with 403 until it is resumed", answer("/portal/keys/main"))

	customer := s.Customer("acme")
	s.API("PATCH /accounts/acme", `{"suspended": true}`).Expect(http.StatusOK)
	assert.Equal(t, "The account is suspended | Every request is rejected with 403", answerOf(customer.Get("/portal")))
	s.API("PATCH /accounts/acme", `{"suspended": false}`).Expect(http.StatusOK)
	s.Redis.Stop()
	assert.Equal(t, "What is left is not known | The live counters cannot be reached just now", answerOf(customer.Get("/portal")))
}

func TestTheAnswerOfAPrepaidAccountIsItsBalance(t *testing.T) {
	q := startWithMoney(t)
	answer := func() string { return answerOf(q.Customer("acme").Get("/portal")) }
	assert.Equal(t, "No credit yet | Every request is rate limited until credit is added | Add credit", answer())
	credit(q, "pi_1", "$10")
	q.Passes(25, byMainKey)
	storeUsage(q)
	assert.Equal(t, "$9 left | Too little recent use to forecast | Add credit", answer())
	q.Clock.Advance(72 * time.Hour)
	assert.Equal(t, "$9 left | Runs out on Apr 9, in 27 days | Add credit", answer())
	assert.Equal(t, "The account has credit | This key's requests are paid from its balance",
		answerOf(q.KeyHolder("the-main-key-of-acme").Get("/portal")))
}

func TestAnAccountThatACheckCreatedIsNotHeadedByItsRandomName(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: free, default: true}]")
	q.Check(`{"external_id": "cus_1"}`).Expect(http.StatusOK)
	type accounts struct{ Items []struct{ Name string } }
	var found accounts
	apptest.Eventually(t, "the account is stored", func() bool {
		found = apptest.Decode[accounts](q.API("GET /accounts", ""))
		return len(found.Items) == 1
	})
	customer := q.Customer(found.Items[0].Name)
	for _, path := range []string{"/portal", "/portal/usage"} {
		assert.Equal(t, "Your account", textOf(customer.Get(path), "h1"))
		assert.NotContains(t, customer.Get(path).Text(), "acct-")
	}
	q.API(fmt.Sprint("PATCH /accounts/", found.Items[0].Name), `{"display_name": "Initech"}`).Expect(http.StatusOK)
	assert.Equal(t, "Initech", textOf(customer.Get("/portal"), "h1"))
}

func TestAKeysPageOpensWithTheBalanceIfThatBindsFirst(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: wallet, prepaid: true, prices: [{each: $0.40}], rules: [{name: monthly, limit: 1000, window: month}]}]
accounts: [{name: acme, plan: wallet, keys: [{name: main, secret: `+secret+`}]}]`)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$1"}`).Expect(http.StatusCreated)
	q.Passes(2, byKey)
	customer, holder := q.Customer("acme"), q.KeyHolder(secret)
	assert.Equal(t, "$0.20 left", textOf(customer.Get("/portal/keys/main"), "#left"))
	assert.Contains(t, textOf(holder.Get("/portal"), "#answer-details"), "Requests also need credit")

	q.Clock.Advance(2 * time.Second)
	q.Check(byKey).Expect(http.StatusTooManyRequests)
	storeUsage(q)
	const verdict = " | The balance did not cover a request | "
	assert.Contains(t, answerOf(customer.Get("/portal")), "$0.20 left"+verdict)
	page := holder.Get("/portal")
	assert.Contains(t, answerOf(page), "Credit is running short"+verdict)
	assert.NotContains(t, page.Text(), "$0.20")

	q.API("POST /accounts/acme/credits", `{"id": "second", "amount": "$5"}`).Expect(http.StatusCreated)
	assert.Contains(t, answerOf(customer.Get("/portal")), "$5.20 left | Too little recent use")
}

func TestEveryPageSaysOnceThatTheAccountIsSuspended(t *testing.T) {
	s := startRefusals(t)
	s.add("acme", "", "")
	customer := s.Customer("acme")
	s.API("PATCH /accounts/acme", `{"suspended": true}`).Expect(http.StatusOK)
	for _, path := range []string{"", "/usage", "/keys", "/keys/main", "/new-key", "/plan", "/billing", "/events"} {
		assert.Equal(t, 1, strings.Count(customer.Get("/portal"+path).Text(), "The account is suspended"), path)
	}
}
