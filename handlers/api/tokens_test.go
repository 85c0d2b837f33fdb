package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestATokenStopsWorkingWhenItExpires(t *testing.T) {
	q := start(t)
	bearer := "Authorization: Bearer " + q.API("POST /tokens", `{"name": "temporary", "role": "admin", "expires_at": "11 March 2026"}`).Secret()
	assert.Contains(t, q.API("GET /tokens", "").Body, `"expires_at":"2026-03-11T00:00:00Z"`)
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `{"field":"expires_at","to":"2026-03-11T00:00:00Z"}`)
	statuses := func() []int {
		return []int{q.Do("GET /api/v1/plans", "", bearer).Status, q.Do("GET /metrics", "", bearer).Status, q.Do("POST /check", byProduction, bearer).Status}
	}
	q.Clock.Advance(12*time.Hour - time.Second)
	assert.Equal(t, []int{200, 200, 200}, statuses())
	link := func() string { return q.Do("POST /api/v1/accounts/acme/portal-links", "", bearer).Link() }
	customer, unused := q.Visitor().Enter(link()), link()
	q.Clock.Advance(time.Second)
	assert.Equal(t, []int{401, 401, 401}, statuses())
	customer.Get("/portal").Expect(http.StatusSeeOther)
	q.Visitor().Post(unused).Expect(http.StatusNotFound)
	assert.Contains(t, q.SignIn("viewer").Get("/console/tokens").Text(), "Expired")

	for expiry, want := range map[string]string{"2026-03-11": "must be in the future", "04/05/2026": "day or the month first"} {
		assert.Contains(t, q.API("POST /tokens", `{"name": "other", "role": "check", "expires_at": "`+expiry+`"}`).Detail(), want)
	}
}

func TestTheOverviewWarnsOfATokensExpiry(t *testing.T) {
	q := start(t)
	q.API("POST /tokens", `{"name": "web", "role": "provision", "expires_at": "2026-03-18T12:00:00Z"}`).Expect(http.StatusCreated)
	q.API("POST /tokens", `{"name": "one-job", "role": "admin", "expires_at": "2026-03-11"}`).Expect(http.StatusCreated)
	q.API("POST /tokens", `{"name": "lasting", "role": "check"}`).Expect(http.StatusCreated)
	operator := q.SignIn("viewer")
	for _, step := range []struct{ now, want string }{
		{"2026-03-11T11:00:00Z", ""},
		{"2026-03-15T12:00:00Z", "The token web expires in 3 days."},
		{"2026-03-19T12:00:00Z", "The token web has expired."},
		{"2026-03-25T13:00:00Z", ""},
	} {
		q.Clock.Set(step.now)
		operator.Post("/console/sign-in", "email", "viewer@example.com", "password", apptest.Password).Expect(http.StatusSeeOther)
		assert.Equal(t, step.want, operator.Get("/console").Find(`#attention strong:contains("token")`).Text(), step.now)
	}
}

func TestAWebAppNeedsOnlyAProvisionToken(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: small, rules: [{name: monthly, limit: 5, window: month}]}, {name: large, listed: true}]")
	bearer := "Authorization: Bearer " + q.API("POST /tokens", `{"name": "web", "role": "Provision"}`).Secret()
	call := func(method, path, body string, status int) apptest.Response {
		return q.Do(method+" /api/v1"+path, body, bearer).Expect(status)
	}
	call("GET", "/plans/small", "", http.StatusOK)
	call("POST", "/accounts", `{"name": "new", "plan": "small", "external_id": "cus_1"}`, http.StatusCreated)
	for _, name := range []string{"first", "second"} { // A customer may set neither labels nor an expiry.
		call("POST", "/accounts/new/keys", `{"name": "`+name+`", "labels": {"project": "a"}, "expires_at": "2027-01-01"}`, http.StatusCreated)
	}
	key := call("POST", "/accounts/new/keys/first/rotate", "", http.StatusOK).Secret()
	q.Do("POST /check", `{"key": "`+key+`"}`, bearer).Expect(http.StatusOK)
	call("POST", "/accounts/new/top-ups", `{"rule": "monthly", "amount": 5}`, http.StatusOK)
	call("POST", "/accounts/new/overrides", `{"rule": "monthly", "limit": 7}`, http.StatusOK)
	call("POST", "/accounts/new/credits", `{"id": "first", "amount": "$5"}`, http.StatusCreated)
	call("POST", "/accounts/new/requests", `{"plan": "large"}`, http.StatusCreated)
	call("PATCH", "/accounts/new", `{"next_plan": {"plan": "large", "at": "period_end"}}`, http.StatusOK)
	call("DELETE", "/accounts/new/keys/second", "", http.StatusNoContent)
	assert.Contains(t, call("GET", "/accounts/new/usage", "", http.StatusOK).Body, `"limit":12,"used":1`)
	call("DELETE", "/accounts/new", "", http.StatusForbidden)
	call("PUT", "/accounts/new/counters/monthly", `{"used": 0}`, http.StatusForbidden)

	customer := q.Visitor().Enter(call("POST", "/accounts/new/portal-links", "", http.StatusCreated).Link())
	customer.Get("/portal").Expect(http.StatusOK)
	q.API("DELETE /tokens/web", "").Expect(http.StatusNoContent)
	customer.Get("/portal").Expect(http.StatusSeeOther)
}
