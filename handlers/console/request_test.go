package console_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func startWithRequest(t *testing.T, wish string) *apptest.Instance {
	t.Helper()
	q := start(t)
	q.Apply("plans: [{name: basic, rules: [{name: monthly, limit: 9, window: month}]}, {name: pro, listed: true}, {name: enterprise}]")
	q.API("POST /accounts/acme/requests", wish).Expect(http.StatusCreated)
	return q
}

func moveTo(q *apptest.Instance, plan string) {
	q.API("PATCH /accounts/acme", `{"plan": "`+plan+`"}`).Expect(http.StatusOK)
}

func planOfAcme(q *apptest.Instance) string {
	return apptest.Decode[model.Account](q.API("GET /accounts/acme", "")).Plan
}

var currentPlanInput = regexp.MustCompile(`<input[^>]*name="current_plan" value="([^"]*)"`)

// clickGrant sends the form that a page has for the first request.
func clickGrant(t *testing.T, admin *apptest.Visitor, page apptest.Response) apptest.Response {
	t.Helper()
	input := currentPlanInput.FindStringSubmatch(page.Body)
	require.NotNil(t, input, page.Body)
	return admin.Post("/console/requests/1/grant", "current_plan", input[1], "form_id", "the-form")
}

func TestGrantingAsksFirstIfTheAccountHasMoved(t *testing.T) {
	q := startWithRequest(t, `{"plan": "pro"}`)
	admin := q.SignIn("admin")
	loadedBefore := admin.Get("/console/requests")
	moveTo(q, "enterprise")
	loadedAfter := admin.Get("/console/requests")
	assert.Contains(t, loadedAfter.Text(), "now on the plan enterprise, but on basic when it asked")

	var question apptest.Response
	for _, list := range []apptest.Response{loadedBefore, loadedAfter} {
		question = clickGrant(t, admin, list).Expect(http.StatusOK)
		assert.Contains(t, question.Text(), "Granting moves it from enterprise to pro")
		assert.Equal(t, "enterprise", planOfAcme(q))
	}
	clickGrant(t, admin, question).Expect(http.StatusSeeOther)
	assert.Equal(t, "pro", planOfAcme(q))
}

func TestGrantingAsksFirstIfThePlanAtTheTimeIsUnknown(t *testing.T) {
	q := startWithRequest(t, `{"plan": "pro"}`)
	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE requests SET from_plan = NULL") // as the first release stores it
	admin := q.SignIn("admin")
	assert.Contains(t, clickGrant(t, admin, admin.Get("/console/requests")).Expect(http.StatusOK).Text(), "from basic to pro")
}

func TestTheAPIChecksThePlanOnlyWhenAsked(t *testing.T) {
	q := startWithRequest(t, `{"plan": "pro"}`)
	moveTo(q, "enterprise")
	assert.Contains(t, q.API("GET /requests", "").Body, `"from_plan":"basic","current_plan":"enterprise"`)
	refused := q.API("POST /requests/1/grant?current_plan=basic", "").Expect(http.StatusPreconditionFailed)
	assert.Equal(t, `the account is now on the plan "enterprise", not "basic"`, refused.Detail())
	assert.Contains(t, q.API("POST /requests/1/grant", "").Expect(http.StatusOK).Body, `"current_plan":"pro"`)
}

func TestARequestForAQuotaThatIsGoneSaysSo(t *testing.T) {
	q := startWithRequest(t, `{"rule": "monthly", "amount": 5}`)
	moveTo(q, "enterprise")
	admin := q.SignIn("admin")
	assert.Contains(t, clickGrant(t, admin, admin.Get("/console/requests")).Expect(http.StatusUnprocessableEntity).Text(),
		`The account's plan "enterprise" has no quota named "monthly" now, so the request can only be declined.`)
	admin.Post("/console/requests/1/decline").Expect(http.StatusSeeOther)
}

func TestGrantingAMoveFirstListsTheOverridesThatItDeletes(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: pro, listed: true, rules: [{name: hour, limit: 30, window: 1h}]}]
accounts: [{name: acme, overrides: [{rule: hour, limit: 500}, {rule: hour, extra: 7}]}]`)
	q.API("POST /accounts/acme/requests", `{"plan": "pro"}`).Expect(http.StatusCreated)
	admin := q.SignIn("admin")

	question := admin.Send(admin.Get("/console/requests").Form(".grant")).Expect(http.StatusOK)
	assert.Contains(t, question.Text(), "Granting moves it from basic to pro. The override hour = 500 will be deleted. Move to pro")
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"plan":"basic"`)
	admin.Send(question.Form("#submit")).Expect(http.StatusSeeOther)
	assert.Regexp(t, `"plan":"pro",.*"overrides":\[{"rule":"hour","extra":7}\]`, q.API("GET /accounts/acme", "").Body)
}
