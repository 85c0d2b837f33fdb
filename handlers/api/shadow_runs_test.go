package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const ofAcme = `{"account": "acme"}`

func shadowOf(name string, limit int) string {
	return fmt.Sprintf("{name: %s, limit: %d, window: day, mode: shadow},", name, limit)
}

func planWith(rules string) string {
	return "plans: [{name: basic, rules: [" + rules + "]}]\n"
}

func startWithRules(t *testing.T, rules string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, planWith(rules)+"accounts: [{name: acme, plan: basic}]")
}

// assertShadows compares acme's total and each rule's figures, as "refused/allowed",
// in both routes and at every granularity.
func assertShadows(t *testing.T, q *apptest.Instance, total string, byRule map[string]string) {
	t.Helper()
	for _, from := range []string{"2026-03-10", "2026-03-01", "2025-12-01"} {
		history := apptest.Decode[report.ShadowHistory](q.API("GET /accounts/acme/shadow-refusals?from="+from, "").Expect(http.StatusOK))
		assert.Equal(t, total, fmt.Sprint(history.WouldRefuse, "/", history.Allowed), from)
		got := map[string]string{}
		for _, rule := range apptest.Decode[report.PlanShadows](q.API("GET /plans/basic/shadow-refusals?from="+from, "").Expect(http.StatusOK)).Rules {
			assert.Equal(t, rule.WouldRefuse, history.ByRule[rule.Rule], from)
			assert.Equal(t, rule.Since, history.SinceByRule[rule.Rule], from)
			for _, account := range rule.Accounts {
				got[rule.Rule] += fmt.Sprint(account.WouldRefuse, "/", account.Allowed)
			}
		}
		assert.Equal(t, byRule, got, from)
	}
}

func TestEachShadowRuleCountsAloneAndAnAccountsTotalCountsACheckOnce(t *testing.T) {
	q := startWithRules(t, shadowOf("ten", 10)+shadowOf("twenty", 20))
	q.Passes(50, ofAcme)
	assertShadows(t, q, "40/50", map[string]string{"ten": "40/50", "twenty": "30/50"})
	assert.Contains(t, q.Do("GET /metrics", "", "Authorization: Bearer "+apptest.Token).Body, `{plan="basic",rule="twenty"} 30`)

	q.Apply(planWith(shadowOf("twenty", 20)))
	assertShadows(t, q, "30/50", map[string]string{"twenty": "30/50"})
}

func TestAShadowsShareIsOfTheChecksThatItSaw(t *testing.T) {
	q := startWithRules(t, "")
	q.Passes(300, ofAcme)
	q.Clock.Advance(30 * time.Second)
	q.Apply(planWith(shadowOf("ten", 10)))
	q.Passes(40, ofAcme)
	assertShadows(t, q, "30/40", map[string]string{"ten": "30/40"})

	operator := q.SignIn("viewer")
	assert.Contains(t, operator.Get("/console/accounts/acme/limits").Text(),
		"Of allowed requests 75% Requests that at least one rule would have rate limited, since Mar 10, 2026, 12:00 UTC")
	assert.Regexp(t, `30 requests from 1 account since Mar 10, 2026, 12:00 UTC.* acme 40 30 75%`, operator.Get("/console/plans/basic").Text())

	q.Apply("plans: [{name: other}]\naccounts: [{name: acme, plan: other}]")
	q.Passes(5, ofAcme)
	q.Apply("accounts: [{name: acme, plan: basic}]")
	assertShadows(t, q, "30/40", map[string]string{"ten": "30/40"})

	q.Clock.Advance(2 * time.Hour)
	assert.Contains(t, operator.Get("/console/plans/basic?range=1h").Text(), "It would have rate limited no requests in the last hour.")
}

func TestAShadowsFiguresBelongToTheRuleAsItWas(t *testing.T) {
	q := startWithRules(t, shadowOf("edited", 1)+shadowOf("kept", 4))
	q.Passes(5, ofAcme)
	q.Clock.Advance(time.Second)
	q.Apply(planWith(shadowOf("kept", 4) + shadowOf("edited", 3)))
	assertShadows(t, q, "1/5", map[string]string{"kept": "1/5"})
	assert.Equal(t,
		map[string]time.Time{"kept": testenv.Time("2026-03-10T12:00:00Z"), "edited": testenv.Time("2026-03-10T12:00:01Z")},
		apptest.Decode[report.ShadowHistory](q.API("GET /accounts/acme/shadow-refusals", "")).SinceByRule)
	q.Passes(3, ofAcme)
	assertShadows(t, q, "4/8", map[string]string{"kept": "4/8", "edited": "1/3"})

	q.Apply("plans: [{name: basic, costs: [{route: /big, cost: 5}], rules: [" + shadowOf("kept", 4) + "]}]")
	assertShadows(t, q, "0/0", map[string]string{})
}

func TestAPlanThatIsMadeAgainInheritsNoFigures(t *testing.T) {
	q := startWithRules(t, shadowOf("one", 1))
	q.Passes(3, ofAcme)
	assertShadows(t, q, "2/3", map[string]string{"one": "2/3"})
	addFirstReleaseUsage(t, q, 7)
	q.Passes(2, ofAcme) // These may be flushed after the plan is back.

	q.Apply("plans: [{name: other}]\naccounts: [{name: acme, plan: other}]")
	q.API("DELETE /plans/basic", "").Expect(http.StatusNoContent)
	q.Apply(planWith(shadowOf("one", 1)) + "accounts: [{name: acme, plan: basic}]")
	assertShadows(t, q, "0/0", map[string]string{})
}

// addFirstReleaseUsage stores refusals of the rule "one" as the first release does.
func addFirstReleaseUsage(t *testing.T, q *apptest.Instance, requests int) {
	t.Helper()
	testenv.Execute(t, q.Config.DatabaseURL, fmt.Sprintf(`
		INSERT INTO shadow_refusals AS s
		SELECT 1, grain, date_bin(grain, '2026-03-10T12:00:00Z', 'epoch'), %d, 'basic', 'one' FROM unnest('{1 minute, 1 hour, 1 day}'::interval[]) grain
		ON CONFLICT (account_id, grain, start, plan_id, rule) DO UPDATE SET requests = s.requests + excluded.requests`, requests))
}

func TestFiguresOfTheFirstReleaseCountUntilTheRuleIsEdited(t *testing.T) {
	q := startWithRules(t, shadowOf("one", 1))
	q.Passes(10, ofAcme)
	assertShadows(t, q, "9/10", map[string]string{"one": "9/10"})
	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM shadow_tallies", "UPDATE shadow_refusals SET tallied = 0", "UPDATE plan_versions SET tallied = false")
	q.Passes(2, ofAcme)
	assertShadows(t, q, "11/12", map[string]string{"one": "11/12"})

	q.Clock.Advance(time.Second)
	q.Apply(planWith(shadowOf("one", 2)))
	q.Passes(4, ofAcme)
	assertShadows(t, q, "3/4", map[string]string{"one": "3/4"})
}
