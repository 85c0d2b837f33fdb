package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	passesNow    = "Such a request passes now."
	stillRefused = "Such a request is still rate limited: "
	notKnown     = "Whether such a request passes now is not known, since "
)

// refusalFixture is an instance on which each case makes an account and a plan of its own.
type refusalFixture struct {
	*apptest.Instance
	operator *apptest.Visitor
}

func startRefusals(t *testing.T) refusalFixture {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: large, rules: [{name: monthly, limit: 5000, window: month}]}]")
	return refusalFixture{q, q.SignIn("viewer")}
}

// add creates an account with the key main, on a plan of the same name.
func (s refusalFixture) add(name, rules, keyFields string) {
	s.Apply(fmt.Sprintf(`
plans: [{name: %[1]s, rules: [%[2]s]}]
accounts: [{name: %[1]s, plan: %[1]s, keys: [{name: main, secret: the-main-secret-of-%[1]s, %[3]s}]}]`, name, rules, keyFields))
}

// refuse repeats a check until it is refused, and returns the refusal as the API shows it.
func (s refusalFixture) refuse(t *testing.T, account, fields string) report.Refusal {
	t.Helper()
	for s.Passes(1, `{"key": "the-main-secret-of-`+account+`"`+fields+`}`) == 1 {
		continue
	}
	return s.latest(t, account)
}

func (s refusalFixture) latest(t *testing.T, account string) report.Refusal {
	t.Helper()
	refusals := apptest.Decode[struct {
		Refusals []report.Refusal `json:"latest_refusals"`
	}](s.API("GET /accounts/"+account+"/usage", "")).Refusals
	require.NotEmpty(t, refusals)
	return refusals[0]
}

// assertShown looks at the pages of the account and of its key, in the portal and the console.
func (s refusalFixture) assertShown(t *testing.T, account, want string) {
	t.Helper()
	customer := s.Customer(account)
	for _, page := range []apptest.Response{
		customer.Get("/portal"), customer.Get("/portal/keys/main"),
		s.operator.Get("/console/accounts/" + account + "/activity"), s.operator.Get("/console/accounts/" + account + "/keys/main"),
	} {
		text := page.Expect(http.StatusOK).Text()
		assert.Contains(t, text, want, account)
		assert.Equal(t, strings.Contains(want, passesNow), strings.Contains(text, passesNow), account)
	}
}

const monthlyTwenty = "{name: monthly, limit: 20, window: month}"

func TestARefusalKeepsItsLimitAndSaysWhetherItWouldPassNow(t *testing.T) {
	s := startRefusals(t)
	const overQuota = "It was over the limit of 20 requests a month per account. "
	for account, c := range map[string]struct{ change, body, now string }{
		"topped":    {"POST /accounts/topped/top-ups", `{"rule": "monthly", "amount": 1000}`, passesNow},
		"short":     {"POST /accounts/short/top-ups", `{"rule": "monthly", "amount": 9}`, stillRefused + "it is over the limit of 29 requests"},
		"moved":     {"PATCH /accounts/moved", `{"plan": "large"}`, passesNow},
		"freed":     {"PUT /plans/freed", `{}`, passesNow},
		"reset":     {"PUT /accounts/reset/counters/monthly", `{"used": 0}`, passesNow},
		"lowered":   {"PUT /plans/lowered", `{"rules": [{"name": "hour", "limit": 0, "window": "1h"}]}`, stillRefused + "the plan allows none"},
		"suspended": {"PATCH /accounts/suspended", `{"plan": "large", "suspended": true}`, "Now the account is suspended"},
	} {
		s.add(account, monthlyTwenty, "")
		refusal := s.refuse(t, account, `, "cost": 10`)
		assert.Equal(t, report.Recheck{Outcome: report.RecheckRefused, Rule: "monthly", RetryAt: testenv.Time("2026-04-01T00:00:00Z")}, refusal.Now)

		require.Less(t, s.API(c.change, c.body).Status, http.StatusMultipleChoices, account)
		s.assertShown(t, account, overQuota+c.now)
		refusal = s.latest(t, account)
		assert.Equal(t, &model.ExceededRule{Limit: 20, Description: "20 requests a month per account", Needed: 10}, refusal.Exceeded)
		answer := s.Check(`{"key": "the-main-secret-of-` + account + `", "cost": 10}`)
		assert.Equal(t, answer.Status == http.StatusOK, refusal.Now.Outcome == report.RecheckAllowed, account)
	}
	assert.NotContains(t, s.Customer("topped").Get("/portal").Text(), "are rate limited until")

	s.add("budgeted", "", "budget: 2")
	s.refuse(t, "budgeted", "")
	s.assertShown(t, "budgeted", "It was over the key's budget of 2. "+stillRefused+"it is over the key's budget of 2, until Apr 1")
	s.API("PATCH /accounts/budgeted/keys/main", `{"budget": 50}`).Expect(http.StatusOK)
	s.assertShown(t, "budgeted", "It was over the key's budget of 2. "+passesNow)
	s.API("DELETE /accounts/budgeted/keys/main", "").Expect(http.StatusNoContent)
	s.assertShown(t, "budgeted", "It was over the key's budget of 2. Now the key is revoked")

	s.add("tokens", "{name: tokens, limit: 100, window: 1m, counts: tokens, routes: [/chat]}", "")
	s.refuse(t, "tokens", `, "route": "POST /chat", "units": {"tokens": 60}`)
	s.assertShown(t, "tokens", stillRefused+"it is over the limit of 100 tokens a minute")
	s.Clock.Advance(2 * time.Minute)
	s.assertShown(t, "tokens", passesNow)
}

func TestARefusalSaysWhenThePresentCannotBeKnown(t *testing.T) {
	s := startRefusals(t)
	for account, c := range map[string]struct{ rule, fields, why string }{
		"user":    {"per: user", `, "user": "u"`, "the limit “hour” counts each user separately"},
		"address": {"per: ip", `, "ip": "198.51.100.7"`, "the limit “hour” counts each address separately"},
		"divided": {"consistency: divided", "", "the limit “hour” is counted on each server"},
		"long":    {"per: key", `, "route": "GET /` + strings.Repeat("a", 200) + `"`, "too little of the request was recorded"},
	} {
		s.add(account, "{name: hour, limit: 1, window: 1h, "+c.rule+"}", "")
		assert.Equal(t, report.Recheck{Outcome: report.RecheckUnknown, Detail: c.why}, s.refuse(t, account, c.fields).Now)
		s.assertShown(t, account, notKnown+c.why)
	}

	s.add("released", monthlyTwenty, "")
	s.refuse(t, "released", `, "cost": 20`)
	s.Redis.Stop()
	s.assertShown(t, "released", notKnown+"the live counters cannot be read")

	testenv.Execute(t, s.Config.DatabaseURL, "UPDATE refusals SET details = NULL")
	s.assertShown(t, "released", "The limit at the time was not recorded. "+notKnown+"too little of the request was recorded")
}

func TestARefusalNamesWhatSetTheLimitAndWhoCanRaiseIt(t *testing.T) {
	s := startRefusals(t)
	const raiseBudget, ownerRaises = "Raise the key's budget", "The account's owner can raise the key's budget."
	for account, c := range map[string]struct{ rules, key, overrides, cause, now, toCustomer, toHolder string }{
		"zero": {
			monthlyTwenty, "budget: 0", "", "The key's budget was 0.", "the key's budget is 0", raiseBudget, ownerRaises,
		},
		"small": {
			monthlyTwenty, "budget: 5", "", "It cost 7, more than the key's whole budget of 5.",
			"it costs more than the key's whole budget of 5", raiseBudget, ownerRaises,
		},
		"overridden": {
			monthlyTwenty, "", `{"rule": "monthly", "limit": 0}`, "The limit was 0 requests a month per account.",
			"an override for this account sets the limit “monthly” to 0", "Only the API's provider", "Only the API's provider",
		},
		"closed": {
			"{name: hour, limit: 0, window: 1h}", "", "", "The limit was 0 requests an hour per key.",
			"the plan allows none of these", "Compare plans", "The account's owner can request another plan.",
		},
		"bucket": {
			"{name: hour, limit: 60, window: 1h, algorithm: token_bucket, burst: 4}", "", "",
			"It needed 7 at once, and the limit was 60 requests an hour per key, in bursts of up to 4.",
			"it needs more at once than the limit of 60 requests an hour per key, in bursts of up to 4", "Send a smaller", "Send a smaller",
		},
	} {
		s.add(account, c.rules, c.key)
		s.API("PATCH /accounts/"+account, `{"overrides": [`+c.overrides+`]}`).Expect(http.StatusOK)
		s.refuse(t, account, `, "cost": 7`)
		explanation := c.cause + " " + stillRefused + c.now + ", so waiting cannot help. "
		s.assertShown(t, account, strings.TrimSpace(explanation))
		assert.Contains(t, s.Customer(account).Get("/portal").Text(), explanation+c.toCustomer)
		assert.Contains(t, s.KeyHolder("the-main-secret-of-"+account).Get("/portal").Text(), explanation+c.toHolder)
	}
	s.assertShown(t, "zero", "The key main has a budget of 0. Its requests are rate limited until the budget is raised.")
	s.assertShown(t, "overridden", "An override for this account sets the limit “monthly” to 0. Requests under it are rate limited.")
}
