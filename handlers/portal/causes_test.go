package portal_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// causeOf joins a cause's count, title, state and advice.
func causeOf(page apptest.Response, rule string) string {
	of := func(part string) string { return textOf(page, `[id="cause-`+rule+`"] `+part) }
	return of(".count") + " | " + of("h3") + " | " + of(".row > .badge") + " | " + of(".help")
}

func TestRefusalsAreGroupedByCauseWithWhatWouldHelp(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: starter, rules: [{name: minute, limit: 2, window: 1m, algorithm: fixed_window}, {name: monthly, limit: 10, window: month}]}
  - {name: Business, listed: true, rules: [{name: rpm, limit: 9, window: 1m}, {name: monthly, limit: 10, window: month}]}
  - {name: Enterprise, listed: true, rules: [{name: rpm, limit: 90, window: 1m}, {name: monthly, included: 5000, window: month}]}
accounts: [{name: acme, plan: starter, keys: [{name: main, secret: `+secret+`}, {name: sensors, secret: the-sensors-key-of-acme}]}]`)
	q.Passes(14, `{"key": "the-sensors-key-of-acme", "route": "POST /readings"}`)
	q.Passes(1, `{"key": "the-sensors-key-of-acme", "route": "GET /status"}`)
	storeUsage(q)
	q.API("PUT /accounts/acme/counters/monthly", `{"used": 10}`).Expect(http.StatusOK)
	q.Passes(3, byKey)
	api := apptest.Decode[report.History](q.API("GET /accounts/acme/usage?from=2026-03-01", ""))

	customer := q.Customer("acme")
	page := customer.Get("/portal")
	assert.Equal(t, fmt.Sprintf("%d of %d requests (88.9%%) in the current billing period.", api.Refused, api.Total()), textOf(page, "#causes-total"))
	require.Equal(t, len(api.ByRule), page.Find(".causes > li").Length())
	for i, rule := range api.ByRule {
		assert.Equal(t, fmt.Sprint(rule.Refused, " rate limited by ", rule.Rule), page.Find(".causes .count").Eq(i).Text())
	}
	assert.Equal(t, "13 rate limited by minute | sensors hit 2 requests a minute | Can happen again | "+
		"The plan “Business” allows 9. Wait as long as the Retry-After header says, and spread requests out.", causeOf(page, "minute"))
	assert.Equal(t, "Endpoints: POST /readings 12 GET /status 1", textOf(page, "#cause-minute .affected"))
	assert.Equal(t, "3 rate limited by monthly | The account hit 10 requests a month | Blocking now | "+
		"The plan “Enterprise” has no cap. Request more for this period.", causeOf(page, "monthly"))
	assert.Equal(t, "Keys: main 3", textOf(page, "#cause-monthly .affected"))

	for link, want := range map[string]string{"#cause-minute .count": "13", "#cause-minute .by-endpoint a": "12", "#cause-monthly .by-key a": "3"} {
		assert.Equal(t, want, textOf(customer.Get(page.Find(link).AttrOr("href", "")), "#refused"), link)
	}

	held := q.KeyHolder(secret).Get("/portal")
	assert.Equal(t, "3 rate limited by monthly | The account hit 10 requests a month | Blocking now | The account's owner can request more.", causeOf(held, "monthly"))
	assert.NotRegexp(t, "sensors|readings|Enterprise", held.Body)

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 5}`).Expect(http.StatusOK)
	assert.Equal(t, "3 rate limited by monthly | The account hit the limit “monthly” | Limit has changed | It is now 15 requests a month.",
		causeOf(customer.Get("/portal"), "monthly"))
	q.API("PATCH /accounts/acme", `{"plan": "Business"}`).Expect(http.StatusOK)
	assert.Equal(t, "13 rate limited by minute | Requests hit the limit “minute” | No longer applies | ", causeOf(customer.Get("/portal"), "minute"))

	q.Clock.Advance(2 * time.Hour)
	assert.Equal(t, "There were no requests in the last hour.", textOf(customer.Get("/portal?range=1h"), "#causes-total"))
}

func TestAPlanIsNamedOnlyIfItWouldAllowMore(t *testing.T) {
	s := startRefusals(t)
	const own = "{name: minute, limit: 2, window: 1m}"
	s.add("acme", own, "")
	s.refuse(t, "acme", "")
	customer := s.Customer("acme")
	for offer, helps := range map[string]bool{
		"listed: true, rules: [{name: other, limit: 3, window: 60s, algorithm: token_bucket}]":                  true,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m}, {name: burst, limit: 1, window: 1s}]":      true,
		"listed: false, rules: [{name: minute, limit: 3, window: 1m}]":                                          false,
		"listed: true, rules: [" + own + "]":                                                                    false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1h}]":                                           false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m, per: account}]":                             false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m, routes: [/other]}]":                         false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m, mode: shadow}]":                             false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m, algorithm: token_bucket, burst: 1}]":        false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m}], costs: [{route: /*, cost: 5}]":            false,
		"listed: true, rules: [{name: minute, limit: 3, window: 1m}, {name: monthly, limit: 2, window: month}]": false,
	} {
		s.Apply("plans: [{name: offer, " + offer + "}]")
		assert.Equal(t, helps, textOf(customer.Get("/portal"), ".upgrade") == "The plan “offer” allows 3", offer)
	}

	s.add("bulk", own+", {name: monthly, limit: 1000, window: month}", "")
	s.refuse(t, "bulk", "")
	for quota, helps := range map[int]bool{999: false, 1000: true} {
		s.Apply(fmt.Sprintf("plans: [{name: offer, listed: true, rules: [{name: minute, limit: 3, window: 1m}, {name: monthly, limit: %d, window: month}]}]", quota))
		assert.Equal(t, helps, s.Customer("bulk").Get("/portal").Find(".upgrade").Length() > 0, "with a quota of %d", quota)
	}
}

func TestBudgetsAndTheBalanceAreCausesToo(t *testing.T) {
	q := startWithMoney(t)
	credit(q, "pi_1", "$0.12")
	q.Passes(3, `{"key": "the-capped-key-of-acme"}`)
	storeUsage(q)
	q.Passes(3, byMainKey)
	storeUsage(q)
	customer := q.Customer("acme")
	page := customer.Get("/portal")
	assert.Equal(t, "2 rate limited by balance | The balance did not cover them | Blocking now | Add credit.", causeOf(page, "account:balance"))
	assert.Equal(t, "1 rate limited by key spend budget | capped hit its spend budget | Blocking now | Raise the key's spend budget.",
		causeOf(page, "key:spend_budget"))
	assert.NotContains(t, textOf(q.KeyHolder("the-main-key-of-acme").Get("/portal"), ".causes"), "$")

	credit(q, "pi_2", "$5")
	assert.Equal(t, "2 rate limited by balance | The balance did not cover them | Not blocking now | ", causeOf(customer.Get("/portal"), "account:balance"))
}
