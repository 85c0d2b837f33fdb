package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func textOf(page apptest.Response, selector string) string {
	return strings.Join(strings.Fields(page.Find(selector).Text()), " ")
}

// awaitAttention waits until the overview's list has each of the texts, and returns that page.
func awaitAttention(t *testing.T, visitor *apptest.Visitor, texts ...string) (page apptest.Response) {
	t.Helper()
	apptest.Eventually(t, fmt.Sprintf("the overview says %q", texts), func() bool {
		page = visitor.Get("/console")
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(textOf(page, "#attention"), text) })
	})
	return page
}

// actionsIn returns the status of each row of a list, with the address of its action.
func actionsIn(page apptest.Response, list string) (actions []string) {
	for _, row := range page.Find(list + " .problems > li").EachIter() {
		actions = append(actions, row.Find(".badge").Text()+" "+strings.TrimPrefix(row.Find(".button").AttrOr("href", ""), "/console"))
	}
	return actions
}

func TestAHealthySystemIsOneLine(t *testing.T) {
	q := start(t)
	q.Peer()
	viewer := q.SignIn("viewer")
	page := awaitAttention(t, viewer, "All is well. Postgres, Redis and 2 instances are up, and no account is about to run out.")
	assert.Empty(t, actionsIn(page, "#attention"))

	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances VALUES ('lost', 'killed', now(), now() - interval '1 minute')")
	page = awaitAttention(t, viewer, "The instance killed has stopped reporting.")
	assert.NotRegexp(t, "All is well|are up", textOf(page, "#attention"))
}

func TestTheOverviewSaysWhoRunsOutAndWhen(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: monthly, rules: [{name: monthly, limit: 1000, window: month}]}, {name: pro, listed: true}]
accounts:
  - {name: out, plan: monthly}
  - {name: fast, plan: monthly}
  - {name: faster, plan: monthly}
  - {name: steady, plan: monthly}
  - {name: near, plan: monthly, billing_anchor: 2026-01-11}
  - {name: moving, plan: monthly, next_plan: {plan: pro, at: 2026-03-12}}
  - {name: suspended, plan: monthly}`)
	for account, cost := range map[string]int{"out": 1000, "fast": 400, "faster": 500, "steady": 300, "near": 850, "moving": 400, "suspended": 1000} {
		q.Check(fmt.Sprintf(`{"account": %q, "cost": %d}`, account, cost)).Expect(http.StatusOK)
	}
	q.API("PATCH /accounts/suspended", `{"suspended": true}`).Expect(http.StatusOK)

	// 9.5 days of March have passed.
	admin := q.SignIn("admin")
	page := awaitAttention(t, admin,
		"out has used up its quota “monthly”. 1,000 of 1,000 used; resets in 22 days.",
		"faster is on track to use up its quota “monthly” in 10 days.",
		"fast is on track to use up its quota “monthly” in 14 days.",
		"near has used 85% of its quota “monthly”. 850 of 1,000 used; resets in 12 hours.")
	assert.Equal(t, []string{
		"Used up /accounts/out/top-up?rule=monthly", "Running out /accounts/faster/top-up?rule=monthly",
		"Running out /accounts/fast/top-up?rule=monthly", "Near limit /accounts/near/top-up?rule=monthly",
	}, actionsIn(page, "#attention"))
	assert.Equal(t, "Used up /accounts/out", actionsIn(q.SignIn("viewer").Get("/console"), "#attention")[0])

	listed := 0
	for _, near := range overviewOf(q).NearQuota {
		if near.Account != "suspended" {
			listed++
			assert.Regexp(t, fmt.Sprintf(`%s has used [^.]+\. %s of 1,000 used`, near.Account, model.FormatAmount(near.Used)), textOf(page, "#attention"))
		}
	}
	assert.Equal(t, 2, listed, "the API lists only those at 80%")

	q.API("POST /accounts/out/top-ups", `{"rule": "monthly", "amount": 9000}`)
	assert.NotContains(t, textOf(admin.Get("/console"), "#attention"), "used up its")
}

func TestAnAccountThatRunsOutIsFoundAmongManyFullerOnes(t *testing.T) {
	q := start(t)
	const others = 45
	config := "plans: [{name: monthly, rules: [{name: monthly, limit: 100, window: month}]}]\naccounts:\n  - {name: fast, plan: monthly}\n"
	for i := range others {
		config += fmt.Sprintf("  - {name: steady-%d, plan: monthly, billing_anchor: 2026-01-11}\n", i)
	}
	q.Apply(config)
	for i := range others {
		q.Check(fmt.Sprintf(`{"account": "steady-%d", "cost": 70}`, i)).Expect(http.StatusOK)
	}
	q.Check(`{"account": "fast", "cost": 40}`).Expect(http.StatusOK)
	apptest.Eventually(t, "all usage is stored", func() bool { return overviewOf(q).History.Total() == others+1 })
	assert.Len(t, actionsIn(awaitAttention(t, q.SignIn("viewer"), "fast is on track"), "#attention"), 1)
}

func TestTheOverviewLeavesOutWhatCannotHappenOrHelp(t *testing.T) {
	q := start(t)
	q.Apply(`
plans:
  - {name: both, rules: [{name: monthly, limit: 1000, window: month}, {name: daily, limit: 1500, window: day}]}
  - {name: models, rules: [{name: models, limit: 10, window: month, by: model}]}
accounts: [{name: blocked, plan: both}, {name: unlabelled, plan: models}]`)
	q.Check(`{"account": "blocked", "cost": 1000}`).Expect(http.StatusOK)
	q.Check(`{"account": "unlabelled", "cost": 10}`).Expect(http.StatusOK)
	page := awaitAttention(t, q.SignIn("admin"), "blocked has used up", "unlabelled has used up")
	assert.Equal(t, []string{"Used up /accounts/blocked/top-up?rule=monthly", "Used up /accounts/unlabelled"}, actionsIn(page, "#attention"),
		"a blocked account cannot run out of its daily quota, and a top-up without a value would raise every model")
}

func TestTheOverviewNamesLowBalances(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: wallet, prepaid: true, prices: [{each: $3}]}]
accounts: [{name: rich, plan: wallet}, {name: low, plan: wallet, low_balance: $8}, {name: short, plan: wallet},
  {name: out, plan: wallet}, {name: new, plan: wallet}, {name: idle, plan: wallet}]`)
	for account, amount := range map[string]string{"rich": "$100", "low": "$10", "short": "$3.50", "out": "$3"} {
		q.API("POST /accounts/"+account+"/credits", `{"id": "first", "amount": "`+amount+`"}`).Expect(http.StatusCreated)
		q.Check(`{"account": "` + account + `"}`).Expect(http.StatusOK)
	}
	q.Clock.Advance(2 * time.Second)
	q.Check(`{"account": "short"}`)
	q.Check(`{"account": "new"}`)

	admin := q.SignIn("admin")
	page := awaitAttention(t, admin,
		"out has used up its balance.", "new has no credit yet.",
		"short has $0.50 of its balance left. That did not cover a request.", "low has $7 of its balance left. Its low-balance threshold is $8.")
	assert.Contains(t, q.API("GET /accounts/low/balance", "").Body, `"balance":7000000,"low_balance":8000000`)
	assert.ElementsMatch(t, []string{
		"Used up /accounts/out/new-credit?next=/console", "Used up /accounts/new/new-credit?next=/console",
		"Used up /accounts/short/new-credit?next=/console", "Low balance /accounts/low/new-credit?next=/console",
	}, actionsIn(page, "#attention"))

	q.API("POST /accounts/out/credits", `{"id": "second", "amount": "$50"}`).Expect(http.StatusCreated)
	assert.NotContains(t, textOf(admin.Get("/console"), "#attention"), "used up its balance")

	q.Clock.Advance(9 * 24 * time.Hour)
	awaitAttention(t, q.SignIn("viewer"), "All is well")
}

func TestManyProblemsOfOneKindDoNotHideAnother(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
	var recovered atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !recovered.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer receiver.Close()
	q.Apply("plans: [{name: tiny, rules: [{name: daily, limit: 1, window: day}]}, {name: pro, listed: true}]")
	for i := range 6 {
		q.Apply(fmt.Sprintf("accounts: [{name: out-%d, plan: tiny}]", i))
		q.Passes(1, fmt.Sprintf(`{"account": "out-%d"}`, i))
	}
	q.API("POST /accounts/acme/requests", `{"plan": "pro"}`).Expect(http.StatusCreated)
	q.API("POST /webhooks", `{"name": "desk", "url": "`+receiver.URL+`"}`).Expect(http.StatusCreated)
	q.API("POST /webhooks/desk/test", "")

	admin := q.SignIn("admin")
	page := awaitAttention(t, admin, "Show 4 more", "acme has waited for an answer since Mar 10, 2026",
		"The webhook desk failed its latest attempt. The answer was 502 Bad Gateway.")
	assert.Equal(t, []string{
		"Used up /accounts/out-0/top-up?rule=daily", "Used up /accounts/out-1/top-up?rule=daily", "Waiting /requests?account=acme", "Failing /webhooks/desk",
	}, actionsIn(page, "#attention >"))
	assert.NotContains(t, q.SignIn("viewer").Get("/console").Text(), "desk")

	recovered.Store(true)
	q.Clock.Advance(time.Second)
	q.API("POST /webhooks/desk/test", "")
	q.API("POST /requests/1/decline", "").Expect(http.StatusOK)
	apptest.Eventually(t, "only the quotas remain", func() bool { return len(actionsIn(admin.Get("/console"), "#attention")) == 6 })
}

func TestAGatewaysWarningLeadsToItsSetup(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"192.0.2.0/24"} })
	q.Apply("plans: [{name: basic, rules: [{name: hour, limit: 3, window: 1h, routes: [POST /links]}]}]")
	q.Do("GET /check", "", "X-API-Key: the-main-key-of-acme").Expect(http.StatusOK)
	viewer := q.SignIn("viewer")
	assert.Equal(t, []string{"Misconfigured /gateway"}, actionsIn(awaitAttention(t, viewer, "send X-Forwarded-Method"), "#attention"))
	assert.Contains(t, viewer.Get("/console/gateway").Text(), "This instance trusts 192.0.2.0/24")
}
