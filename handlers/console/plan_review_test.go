package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const editorPage = "/console/plans/basic/edit"

// submit sends a page's form, with some fields changed.
func submit(visitor *apptest.Visitor, page apptest.Response, changed ...string) apptest.Response {
	return visitor.Send(page.Form("main form button", changed...))
}

// reviewEdit opens the editor, changes some fields and asks for the review.
func reviewEdit(admin *apptest.Visitor, changed ...string) apptest.Response {
	return submit(admin, admin.Get(editorPage), append(changed, "do", "review")...)
}

func startWithOverrides(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: basic, rules: [{name: hour, limit: 3, window: 1h}, {name: monthly, limit: 10, window: month}]}
  - {name: pro, rules: [{name: hour, limit: 30, window: 1h}]}
accounts:
  - name: acme
    plan: basic
    overrides: [{rule: hour, limit: 50000}, {rule: hour, extra: 5}]
    keys: [{name: main, secret: the-main-key-of-acme}]`)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 500}`).Expect(http.StatusOK)
	return q, q.SignIn("admin")
}

const topUp = "monthly + 500 until 2026-04-01T00:00:00Z (top-up)"

func TestTheReviewListsTheOverridesThatAreDeletedOrCut(t *testing.T) {
	q, admin := startWithOverrides(t)
	editor := submit(admin, admin.Get(editorPage), "do", "remove rules 1")
	review := submit(admin, editor, "do", "review", "rules[0].algorithm", "sliding_log")
	assert.Contains(t, review.Text(), "1 deleted, 2 cut. Rolling the plan back does not restore one that is deleted or lowered. "+
		"acme : hour = 50,000 is cut to 10,000 acme : hour + 5 is cut to 0 in effect acme : "+topUp+" is deleted")

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 70}`).Expect(http.StatusOK)
	review = submit(admin, review, "do", "save").Expect(http.StatusOK)
	assert.Contains(t, review.Text(), "have changed since your review")
	assert.Contains(t, review.Text(), "monthly + 70 until")
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `"version":1`)

	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"overrides":[{"rule":"hour","limit":10000},{"rule":"hour","extra":5}]`)
	assert.Contains(t, q.Check(byKey).Body, `"limit":10000`)
}

func TestTheReviewBoundsItsListOfOverrides(t *testing.T) {
	q := start(t)
	file := "accounts:\n"
	for n := range 103 {
		file += fmt.Sprintf("  - {name: a%d, plan: basic, overrides: [{rule: hour, extra: 1}]}\n", n)
	}
	q.Apply(file)
	admin := q.SignIn("admin")
	review := submit(admin, submit(admin, admin.Get(editorPage), "do", "remove rules 0"), "do", "review")
	assert.Equal(t, 100, strings.Count(review.Text(), "hour + 1 is deleted"))
	assert.Contains(t, review.Text(), "103 deleted")
	assert.Contains(t, review.Text(), "And 3 more")

	q.Apply("accounts: [{name: a102, overrides: [{rule: hour, extra: 2}]}]")
	assert.Contains(t, submit(admin, review, "do", "save").Text(), "have changed since your review", "even one that is not listed")
}

func TestOverridesAndRequestsFollowARenamedRule(t *testing.T) {
	q, admin := startWithOverrides(t)
	q.Customer("acme").Post("/portal/ask-for-more", "rule", "monthly", "amount", "9").Expect(http.StatusSeeOther)
	overrides := func() []model.Override {
		return apptest.Decode[model.Account](q.API("GET /accounts/acme", "")).Overrides
	}
	before := overrides()

	review := reviewEdit(admin, "rules[1].name", "quota")
	assert.Contains(t, review.Text(), "start from zero: quota.")
	assert.Contains(t, review.Text(), "follow a rule to its new name: 1.")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.Check(byKey).Body, `"name":"quota","limit":510`)
	assert.Contains(t, q.API("GET /requests", "").Body, `"rule":"quota"`)

	submit(admin, admin.Get(editorPage+"?version=1"), "do", "save").Expect(http.StatusSeeOther)
	assert.Equal(t, before, overrides(), "a roll-back renames it back")

	submit(admin, reviewEdit(admin, "rules[0].name", "monthly", "rules[1].name", "hour"), "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.Check(byKey).Body, `"name":"hour","limit":510`, "two rules swap their names")
}

func TestTheReviewSaysWhatBecomesOfCounters(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	save := func(review apptest.Response, sentence string) {
		t.Helper()
		assert.Contains(t, review.Text(), "Counters that "+sentence+": hour.")
		submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	}
	assert.Equal(t, 3, q.Passes(3, byKey))

	save(reviewEdit(admin, "rules[0].window", "2h"), "start from zero")
	assert.Equal(t, 1, q.Passes(1, byKey))
	save(admin.Get(editorPage+"?version=1"), "resume what is left of their count under version 1, if anything")
	assert.Equal(t, 0, q.Passes(1, byKey))
	save(reviewEdit(admin, "rules[0].counts", "requests"), "keep what was spent, although it was counted in cost")
	assert.Equal(t, 0, q.Passes(1, byKey))
	save(reviewEdit(admin, "rules[0].consistency", "divided"), "start from zero")
	assert.Equal(t, 3, q.Passes(4, byKey))

	q.Clock.Advance(5 * time.Hour)
	save(admin.Get(editorPage+"?version=2"), "start from zero")
	assert.Equal(t, 3, q.Passes(4, byKey))
	save(reviewEdit(admin, "rules[0].consistency", "synced"), "keep what was spent, once each instance has synced")
}

func TestADividedRuleKeepsItsCounterWithoutRedis(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.RedisURL = "memory" })
	admin := q.SignIn("admin")
	assert.Equal(t, 3, q.Passes(3, byKey))
	review := reviewEdit(admin, "rules[0].consistency", "divided")
	assert.Contains(t, review.Text(), "keep what was spent: hour.")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Equal(t, 0, q.Passes(1, byKey))
}

func TestPagesSayThatTheAnonymousPlanIsAllKeylessTraffic(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	const keyless = `{"ip": "192.0.2.1"}`
	review := admin.Post("/console/new/plan", "do", "review", "name", "open", "anonymous", "on")
	assert.Contains(t, review.Text(), "It starts to apply to all requests without a key, which were rejected with 401.")
	q.Check(keyless).Expect(http.StatusUnauthorized)
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	q.Check(keyless).Expect(http.StatusOK)

	editor := admin.Get("/console/plans/open/edit")
	review = submit(admin, editor, "do", "review", "max_keys", "1")
	assert.Contains(t, review.Text(), "It applies to all requests without a key.")
	assert.NotContains(t, review.Text(), "0 accounts")
	assert.Contains(t, submit(admin, editor, "do", "review", "anonymous", "").Text(), "all of them will be rejected with 401")
	assert.Contains(t, reviewEdit(admin, "anonymous", "on").Expect(http.StatusUnprocessableEntity).Text(), "only one can be")
	for _, path := range []string{"/console/plans", "/console/plans/open"} {
		assert.Contains(t, admin.Get(path).Text(), "All requests without a key")
	}

	confirmation := admin.Get("/console/plans/open/delete")
	assert.Contains(t, confirmation.Text(), "all requests without a key, which will then be rejected with 401")
	submit(admin, confirmation).Expect(http.StatusSeeOther)
	q.Check(keyless).Expect(http.StatusUnauthorized)
}

func TestEditingGoesOnFromTheMergedPlan(t *testing.T) {
	q, admin := startWithOverrides(t)
	editor := admin.Get(editorPage)
	submit(admin, reviewEdit(admin, "rules[0].limit", "4", "rules[1].name", "quota", "max_keys", "7"), "do", "save").Expect(http.StatusSeeOther)

	review := submit(admin, editor, "do", "review", "rules[0].limit", "5", "rules[1].limit", "20")
	assert.Contains(t, review.Text(), "Theirs Yours rule hour, limit 4 5 What changes")
	review = submit(admin, submit(admin, review, "do", "edit"), "do", "review", "description", "Mine")
	assert.NotContains(t, review.Text(), "while you were editing")
	submit(admin, review, "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `"description":"Mine","max_keys":7,"rules":[{"name":"hour","limit":5,`)
	assert.Contains(t, q.Check(byKey).Body, `"name":"quota","limit":520`)
}

func TestTwoOperatorsAddRulesOfOneName(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	editor := submit(admin, admin.Get(editorPage), "do", "add rule")
	submit(admin, submit(admin, editor, "do", "review", "rules[1].limit", "11", "rules[1].name", "rate"), "do", "save").Expect(http.StatusSeeOther)

	editor = submit(admin, editor, "do", "review", "rules[1].limit", "22", "rules[1].name", "rate").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, editor.Text(), "saved version 2 while you were editing")
	assert.Contains(t, editor.Text(), `Rate limit 3, name : "rate" appears twice`)
	submit(admin, submit(admin, editor, "do", "review", "rules[2].name", "mine"), "do", "save").Expect(http.StatusSeeOther)
	assert.Regexp(t, `"name":"rate","limit":11,.*"name":"mine","limit":22,`, q.API("GET /plans/basic", "").Body)
}

func TestAnEditDoesNotReplaceAPlanThatWasMadeAgain(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	q.API("PUT /plans/other", `{"max_keys": 1}`).Expect(http.StatusOK)
	review := submit(admin, admin.Get("/console/plans/other/edit"), "do", "review", "max_keys", "2")
	q.Clock.Advance(time.Minute)
	q.API("DELETE /plans/other", "").Expect(http.StatusNoContent)
	q.API("PUT /plans/other", `{"max_keys": 3}`).Expect(http.StatusOK)
	assert.Contains(t, submit(admin, review, "do", "save").Expect(http.StatusOK).Text(), "Theirs Yours max keys 3 2")
}

func TestATakenNameFailsAtTheReview(t *testing.T) {
	admin := start(t).SignIn("admin")
	editor := admin.Post("/console/new/plan", "do", "review", "name", " BASIC ").Expect(http.StatusConflict)
	assert.Contains(t, editor.Text(), "Name : a plan with this name already exists")
}

func TestADescriptionKeepsItsLines(t *testing.T) {
	q := start(t)
	q.Apply(`plans: [{name: basic, description: "One <b>\nTwo"}]`)
	admin := q.SignIn("admin")
	assert.Contains(t, admin.Get(editorPage).Body, ">One &lt;b&gt;\nTwo</textarea>")
	submit(admin, reviewEdit(admin, "max_keys", "1"), "do", "save").Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `\nTwo","max_keys":1`)
	for _, page := range []apptest.Response{admin.Get("/console/plans/basic"), admin.Get("/console/audit"), q.Customer("acme").Get("/portal/plan")} {
		assert.Regexp(t, `One &lt;b&gt;\s*<br>\s*Two`, page.Body)
	}
}

func TestAMoveNamesTheOverridesThatItDeletes(t *testing.T) {
	q, admin := startWithOverrides(t)
	const path = "/console/accounts/acme/edit"
	submit(admin, admin.Get(path), "display_name", "Acme").Expect(http.StatusSeeOther)
	assert.Equal(t, 2, q.Passes(2, byKey))

	confirmation := submit(admin, admin.Get(path), "plan", "pro").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, confirmation.Text(), "The override hour = 50,000 will be deleted. The override "+topUp+" will be deleted. Name")
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"plan":"basic"`)
	submit(admin, confirmation).Expect(http.StatusSeeOther)
	assert.Contains(t, q.Check(byKey).Body, `"name":"hour","limit":35,"used":3`)
}
