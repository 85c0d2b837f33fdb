package check_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestWhomARuleCounts(t *testing.T) {
	for per, want := range map[string][]int{
		"key":     {2, 0, 0, 2, 2},
		"account": {2, 0, 0, 0, 0},
		"user":    {2, 2, 0, 2, 2},
		"ip":      {2, 0, 2, 2, 2},
	} {
		t.Run(per, func(t *testing.T) {
			q := start(t, "name: r, limit: 2, window: 1h, per: "+per)
			assert.Equal(t, want, []int{
				q.Passes(3, with(`"user": "ann", "ip": "198.51.100.7"`)),
				q.Passes(3, with(`"user": "Ann", "ip": "::ffff:198.51.100.7"`)),
				q.Passes(3, with(`"user": "ann", "ip": "198.51.100.8:443"`)),
				q.Passes(3, bySecondKey),
				q.Passes(3, `{"account": "ACME"}`),
			})
		})
	}
}

func TestSubjectsWithoutAnAccount(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: open, anonymous: true, rules: [{name: r, limit: 3, window: 1h, per: ip}]}
  - {name: login, rules: [{name: r, limit: 3, window: 1h, per: ip}, {name: u, limit: 2, window: 1h, per: user}]}`)

	assert.Equal(t, 3, q.Passes(4, `{"ip": "198.51.100.7"}`))
	assert.Equal(t, 2, q.Passes(4, `{"plan": "Login", "user": "{ann}", "ip": "198.51.100.7"}`), "each plan counts apart")
	assert.Equal(t, 1, q.Passes(4, `{"plan": "login", "user": "bob", "ip": "198.51.100.7"}`))

	passed := 0
	for host := range 10 {
		passed += q.Passes(1, fmt.Sprintf(`{"ip": "2001:db8:0:1::%d"}`, host+1))
	}
	assert.Equal(t, 3, passed, "one /64 is one address")
	assert.Equal(t, 3, q.Passes(4, `{"ip": "2001:db8:0:2::1"}`))

	assert.Equal(t, "open", q.Do("GET /check", "").Expect(http.StatusOK).Answer().Plan)
	q.Do("GET /check", "", withKey).Expect(http.StatusUnauthorized)
	assert.Contains(t, q.API("GET /plans/login/usage", "").Body, `"allowed":3,"refused":5`)
}

func TestRefusalsOfIdentity(t *testing.T) {
	q := start(t, "name: r, limit: 100, window: 1h")
	viewer := q.API("POST /tokens", `{"name": "v", "role": "viewer"}`).Secret()
	checker := q.API("POST /tokens", `{"name": "c", "role": "check"}`).Secret()
	q.API("POST /accounts", `{"name": "late", "plan": "basic", "suspended": true}`).Expect(http.StatusCreated)
	q.Do("POST /check", byFirstKey, "Authorization: Bearer "+checker).Expect(http.StatusOK)

	for _, c := range []struct {
		response apptest.Response
		status   int
		reason   wire.Reason
	}{
		{q.Do("GET /check", ""), 401, wire.KeyMissing},
		{q.Do("GET /check?key="+firstKey, ""), 401, wire.KeyMissing},
		{q.Do("GET /check", "", "X-API-Key: "+strings.ToUpper(firstKey)), 401, wire.KeyInvalid},
		{q.Do("GET /check", "", withKey, withKey), 401, wire.KeyInvalid},
		{q.Do("GET /check", "", withKey, "Authorization: Bearer "+secondKey), 401, wire.KeyInvalid},
		{q.Do("GET /check", "", "X-API-Key: unknown", "Authorization: Bearer "+secondKey), 401, wire.KeyInvalid},
		{q.Do("POST /check", byFirstKey), 401, wire.TokenInvalid},
		{q.Do("POST /check", byFirstKey, "Authorization: Bearer "+firstKey), 401, wire.TokenInvalid},
		{q.Do("POST /check", byFirstKey, "Authorization: Bearer "+viewer), 401, wire.TokenInvalid},
		{q.Check(`{}`), 401, wire.KeyMissing},
		{q.Check(`{"ip": "198.51.100.7"}`), 401, wire.KeyMissing},
		{q.Check(`{"account": "late"}`), 403, wire.AccountSuspended},
		{q.Check(`{"account": "nobody"}`), 400, wire.SubjectUnknown},
		{q.Check(`{"plan": "gold", "user": "ann"}`), 400, wire.SubjectUnknown},
	} {
		assert.Equal(t, c.reason, c.response.Expect(c.status).Answer().Reason)
		assert.NotEmpty(t, c.response.Detail())
		assert.Contains(t, c.response.Body, `"allowed":false`)
	}

	q.Do("GET /check", "", "Authorization: bearer "+firstKey).Expect(http.StatusOK)
	q.Do("GET /check", "", withKey, "Authorization: Bearer a-session-of-the-upstream").Expect(http.StatusOK)
}

func TestUsageDoesNotGrowWithAddressesOrPaths(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, edge)
	for n := range 200 {
		q.Check(fmt.Sprintf(`{"plan": "edge", "ip": "198.51.100.%d", "route": "/files/%[1]d"}`, n)).Expect(http.StatusOK)
	}
	q.Stop()
	assert.Equal(t, []string{"200", "edge200"}, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT plan_id || requests FROM usage_minutes ORDER BY 1"))
}
