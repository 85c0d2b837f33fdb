package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// startInterleaved gives the plan basic rate limits and quotas in turn.
func startInterleaved(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	q := start(t)
	q.Apply(`
plans:
  - name: basic
    rules:
      - {name: a, limit: 10, window: month, counts: images, included: 5}
      - {name: b, limit: 20, window: 90s, algorithm: token_bucket, burst: 30, counts: unit, routes: [/x, /y], consistency: synced}
      - {name: c, limit: 40, window: day, per: user, counts: spend, on_failure: closed}
      - {name: d, limit: 77, algorithm: concurrency, mode: shadow}
    costs: [{route: /x, cost: 5}]`)
	return q, q.SignIn("admin")
}

func basicPlan(q *apptest.Instance) model.Plan {
	return apptest.Decode[model.Plan](q.API("GET /plans/basic", ""))
}

func reviewAndSave(admin *apptest.Visitor, editor apptest.Response, changed ...string) {
	submit(admin, submit(admin, editor, append(changed, "do", "review")...).Expect(http.StatusOK), "do", "save").Expect(http.StatusSeeOther)
}

func namesOfRules(plan model.Plan) (names []string) {
	for _, rule := range plan.Rules {
		names = append(names, rule.Name)
	}
	return names
}

func TestSectionsKeepThePlanAndTheOrderOfItsRules(t *testing.T) {
	q, admin := startInterleaved(t)
	before, editor := basicPlan(q), admin.Get(editorPage)
	assert.Equal(t, []string{
		"Options · named b · on /x and 1 more · token bucket · bursts of 30 · synced", "Options Shadow · named d · concurrency",
	}, textsOf(editor.Find("#rate-limits summary")))
	assert.Equal(t, []string{"Options · named a · 5 included", "Options · named c · fails closed"}, textsOf(editor.Find("#quotas summary")))
	assert.Zero(t, editor.Find("#editor details[open]").Length())
	reviewAndSave(admin, editor)
	assert.Equal(t, before, basicPlan(q))

	editor = admin.Get(editorPage)
	for _, button := range []string{`[aria-label="Move quota 2 up"]`, `[aria-label="Remove rate limit 2"]`, "#add-rule", "#add-quota"} {
		editor = admin.Send(editor.Form(button))
	}
	reviewAndSave(admin, editor)
	assert.Equal(t, []string{"c", "b", "per-minute", "a", "monthly"}, namesOfRules(basicPlan(q)))
}

func TestAMadeNameFollowsTheSentenceUntilItIsSaved(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	review := submit(admin, submit(admin, admin.Get(editorPage), "do", "add rule"), "do", "review")
	assert.Contains(t, review.Text(), "rule per-minute")
	reviewAndSave(admin, submit(admin, review, "do", "edit"), "rules[1].window", "second")
	assert.Equal(t, []string{"hour", "per-second"}, namesOfRules(basicPlan(q)))

	reviewAndSave(admin, admin.Get(editorPage), "rules[1].window", "minute", "rules[0].name", "")
	assert.Equal(t, []string{"hour", "per-second"}, namesOfRules(basicPlan(q)))
}

func TestAMadeNameGivesWayToAColleaguesRule(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	editor := submit(admin, admin.Get(editorPage), "do", "add rule")
	reviewAndSave(admin, editor, "rules[1].limit", "11")
	reviewAndSave(admin, editor, "rules[1].limit", "11")
	reviewAndSave(admin, editor, "rules[1].limit", "22")
	plan := basicPlan(q)
	assert.Equal(t, []string{"hour", "per-minute", "per-minute-2"}, namesOfRules(plan), "the same rule is not added twice")
	assert.EqualValues(t, 11, plan.Rule("per-minute").Limit)
}

func TestProblemsAreInTheOrderOfThePageAndOpenTheirFolds(t *testing.T) {
	_, admin := startInterleaved(t)
	editor := reviewEdit(admin, "costs[0].cost", "x", "rules[0].limit", "x", "rules[0].name", "a b", "rules[1].burst", "x", "rules[1].when", "x",
		"rules[1].window", "x", "rules[2].limit", "", "max_keys", "x", "upgrade_url", "x").Expect(http.StatusUnprocessableEntity)
	links := editor.Find("#problems a")
	assert.Equal(t, []string{
		"Keys per account", "Upgrade link", "Rate limit 1, window", "Rate limit 1, only when", "Rate limit 1, burst",
		"Quota 1, limit", "Quota 1, name", "Quota 2, limit", "Route 1, points",
	}, textsOf(links))
	for i, field := range editor.Find("[aria-invalid]").EachIter() {
		assert.Equal(t, "#"+field.AttrOr("id", ""), links.Eq(i).AttrOr("href", ""))
		assert.Equal(t, 1, editor.Find("#"+field.AttrOr("aria-describedby", "")).Length())
		assert.Zero(t, field.Closest("details:not([open])").Length())
	}
	assert.Equal(t, 2, editor.Find(".rule details[open]").Length(), "an error in a sentence opens nothing")
}

func TestARateLimitBecomesAQuotaOnlyIfItCanBeOne(t *testing.T) {
	_, admin := startInterleaved(t)
	editor := reviewEdit(admin, "rules[1].window", "Daily").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, editor.Find("#rate-limits #field-rules-1-algorithm-problem").Text(), "Must be fixed_window")

	editor = submit(admin, editor, "do", "edit", "rules[1].algorithm", "", "rules[1].consistency", "exact")
	assert.Equal(t, "day", editor.Find("#quotas #field-rules-1-window [selected]").Text())
}

func customerView(editor apptest.Response) string {
	return strings.Join(textsOf(editor.Find("#customer-view").Find("caption, th, td, .muted")), " ")
}

func TestTheCustomersViewIsLiveAndHasNoShadowRules(t *testing.T) {
	_, admin := startInterleaved(t)
	editor := admin.Get(editorPage)
	view := customerView(editor)
	assert.Regexp(t, `Spend a day per \w+ 40`, view)
	assert.NotContains(t, view, "77")
	assert.NotContains(t, view, "not valid yet")

	live := submit(admin, editor, "do", "read", "rules[2].limit", "", "rules[3].mode", "enforce", "max_keys", "3", "description", "<b>Hi")
	view = customerView(live)
	for _, text := range []string{"<b>Hi", `Requests at once per \w+ 77`, "Keys you can hold 3", "not valid yet"} {
		assert.Regexp(t, text, view)
	}
	assert.NotContains(t, view, "a day")
	assert.Contains(t, live.Find("#warnings-2").Text(), "Limit: Is required.")
}

func TestAPostOfTheReleasedEditorIsSaved(t *testing.T) {
	q := start(t)
	q.SignIn("admin").Post(editorPage, "do", "save", "version", "1",
		"rules[0].name", "monthly", "rules[0].limit", "10,000", "rules[0].window", "month", "rules[0].per", "account", "rules[0].routes", "",
		"rules[0].counts", "unit", "rules[0].unit", "tokens", "rules[0].algorithm", "", "rules[0].burst", "", "rules[0].max_delay", "",
		"rules[0].mode", "enforce", "rules[0].consistency", "exact", "rules[0].on_failure", "open").Expect(http.StatusSeeOther)
	assert.Regexp(t, `"name":"monthly","limit":10000,"window":"month",.*"counts":"tokens"`, q.API("GET /plans/basic", "").Body)
}
