package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const groupsConfig = `
settings: {endpoints: ["GET /repos/{owner}/{repo}"]}
plans:
  - {name: Pro, rules: [{name: Closed, limit: 0, window: 1m, routes: ["put /closed/{id}"]}]}
  - {name: free}
  - {name: public, anonymous: true, rules: [{name: hour, limit: 2, window: 1h, per: ip}]}
accounts:
  - {name: acme, plan: Pro, keys: [{name: a, secret: the-secret-of-key-a}, {name: b, secret: the-secret-of-key-b}]}
  - {name: globex, plan: free}`

// startWithGroups returns an instance with a little of every kind of usage.
func startWithGroups(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, groupsConfig)
	q.Passes(4, `{"key": "the-secret-of-key-a", "route": "GET /repos/go/tools?token=secret", "user": "ann", "ip": "192.0.2.1"}`)
	q.Passes(3, `{"key": "the-secret-of-key-b", "route": "PUT /closed/42", "units": {"tokens": 9}, "user": "bob", "ip": "2001:db8::1"}`)
	q.Passes(1, `{"account": "acme", "units": {"images": 2}}`)
	q.Passes(1, `{"account": "globex", "route": "POST /chat", "units": {"tokens": 1}, "user": "ann", "ip": "192.0.2.1"}`)
	reserved := q.Check(`{"key": "the-secret-of-key-b", "route": "POST /chat", "cost": 9, "units": {"tokens": 900}, "reserve": true}`).Answer()
	q.Clock.Advance(time.Minute)
	q.Do("POST /check/settle", `{"reservation": "`+reserved.Reservation+`", "cost": 5, "units": {"tokens": 70, "images": 1}}`,
		"Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	return q
}

// groupsOf describes a history's groups, and asserts that they add up to its totals.
func groupsOf(t *testing.T, q *apptest.Instance, path string) (groups []string) {
	t.Helper()
	history := usageOf(q, path)
	sum := model.Group{Units: model.Units{}}
	for _, group := range history.Groups {
		groups = append(groups, fmt.Sprint(group.Name, " ", group.Tally, " ", map[string]int64(group.Units)))
		sum.Add(group.Tally)
		for unit, amount := range group.Units {
			sum.Units.Add(unit, amount)
		}
	}
	if !history.Approximate {
		assert.Equal(t, model.Group{Tally: history.Tally, Units: history.Units}, sum, path)
	}
	return groups
}

func TestUsageByEachDimension(t *testing.T) {
	q := startWithGroups(t)
	const acme, chat = "/accounts/acme/usage?", "endpoint=post+/chat"
	for path, want := range map[string][]string{
		acme + "by=endpoint": {
			"GET /repos/{owner}/{repo} {4 0 4} map[]", "PUT /closed/{id} {0 3 0} map[]", "POST /chat {1 0 5} map[images:1 tokens:70]", "unknown {1 0 1} map[images:2]",
		},
		acme + "by=KEY":                           {"b {1 3 5} map[images:1 tokens:70]", "a {4 0 4} map[]", "unknown {1 0 1} map[images:2]"},
		acme + "by=rule":                          {"unknown {6 0 10} map[images:3 tokens:70]", "Closed {0 3 0} map[]"},
		acme + "by=key&" + chat:                   {"b {1 0 5} map[images:1 tokens:70]"},
		acme + "by=key&endpoint=Unknown":          {"unknown {1 0 1} map[images:2]"},
		acme + "by=endpoint&rule=closed":          {"PUT /closed/{id} {0 3 0} map[]"},
		acme + "by=key&rule=closed&" + chat:       nil,
		acme + "by=user":                          {"ann {4 0 4} map[]", "bob {0 3 0} map[]"},
		"/accounts/acme/keys/b/usage?by=address":  {"2001:db8::/64 {0 3 0} map[]"},
		"/accounts/acme/keys/a/usage?by=endpoint": {"GET /repos/{owner}/{repo} {4 0 4} map[]"},
		"/usage?by=account":                       {"acme {6 3 10} map[images:3 tokens:70]", "globex {1 0 1} map[tokens:1]"},
		"/usage?by=plan&" + chat:                  {"Pro {1 0 5} map[images:1 tokens:70]", "free {1 0 1} map[tokens:1]"},
		"/usage?by=key&" + chat:                   {"acme/b {1 0 5} map[images:1 tokens:70]", "unknown {1 0 1} map[tokens:1]"},
		"/usage?by=address":                       {"192.0.2.1 {5 0 5} map[]", "2001:db8::/64 {0 3 0} map[]"},
		"/usage?by=user":                          {"acme/ann {4 0 4} map[]", "acme/bob {0 3 0} map[]", "globex/ann {1 0 1} map[]"},
	} {
		assert.Equal(t, want, groupsOf(t, q, path), path)
	}

	filtered := usageOf(q, acme+"endpoint="+url.QueryEscape("PUT /closed/{id}"))
	assert.Equal(t, model.Tally{Refused: 3}, filtered.Series[len(filtered.Series)-1].Tally)
	assert.Equal(t, []model.RuleRefusals{{Rule: "Closed", Refused: 3}}, filtered.ByRule)
	assert.NotContains(t, q.API("GET "+acme, "").Body, "groups")
	assert.Contains(t, q.API("GET /plans/free/usage?by=key", "").Body, `"units":{},"groups":[]`)
	assert.Equal(t, model.Units{"images": 2, "tokens": 70}, usageOf(q, acme+"to=2026-03-10T12:01Z").Units, "an excess counts when it is settled")
}

func TestABadBreakdownIsRefusedByName(t *testing.T) {
	q := startWithGroups(t)
	for path, detail := range map[string]string{
		"/usage?by=colour":               "by: must be endpoint, key",
		"/accounts/acme/usage?by=plan":   "by: can be plan only for everyone's usage",
		"/usage?by=address&rule=closed":  "by: cannot be address together with endpoint, rule or label",
		"/usage?from=tomorrow&by=plan":   "from: must be a valid date",
		"/plans/public/usage?by=account": "by: can be account only for everyone's usage",
	} {
		assert.Contains(t, q.API("GET "+path, "").Expect(http.StatusUnprocessableEntity).Detail(), detail)
	}
	assert.Zero(t, usageOf(q, "/usage?endpoint=/%00%ff&rule=%00'").Tally)
}

func TestADeletedAccountsShareOfEveryonesUsageLosesItsNames(t *testing.T) {
	q := startWithGroups(t)
	usageOf(q, "/usage")
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
	assert.Equal(t, []string{"unknown {6 3 10} map[]", "POST /chat {1 0 1} map[tokens:1]"}, groupsOf(t, q, "/usage?by=endpoint"))
	assert.Equal(t, []string{"globex/ann {1 0 1} map[]"}, groupsOf(t, q, "/usage?by=user"))
}

func TestAddressesAndUsersAreKeptForAWeek(t *testing.T) {
	q := startWithGroups(t)
	const path = "/accounts/globex/usage?by=address&from=2026-03-01"
	q.Clock.Set("2026-03-17T23:59:00Z")
	assert.Len(t, groupsOf(t, q, path), 1)
	assert.Empty(t, groupsOf(t, q, path+"&to=2026-03-10"))
	q.Clock.Advance(time.Minute)
	assert.Empty(t, groupsOf(t, q, path))
}

func TestRefusalsWithoutAnAccountAreSampled(t *testing.T) {
	q := startWithGroups(t)
	require.Equal(t, 2, q.Passes(3, `{"ip": "198.51.100.7", "route": "GET /search?key=secret"}`))
	assert.Regexp(t, `"latest_refusals":\[\{"at":"[^"]+","route":"GET /search","ip":"198.51.100.7","rule":"hour",.*"outcome":"refused"`,
		q.API("GET /plans/public/usage", "").Body)
	assert.Contains(t, q.API("GET /plans/free/usage", "").Body, `"latest_refusals":[]`)
	assert.Equal(t, []string{"198.51.100.7 {2 1 2} map[]"}, groupsOf(t, q, "/plans/public/usage?by=address"))
}

func TestTheReleasesHistoryIsUnknown(t *testing.T) {
	q := startWithGroups(t)
	usageOf(q, "/usage")
	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM usage_recent WHERE endpoint LIKE 'GET %'")
	assert.Contains(t, groupsOf(t, q, "/accounts/acme/usage?by=endpoint"), "unknown {5 0 5} map[images:2]")
	assert.Equal(t, []string{"a {4 0 4} map[]", "unknown {1 0 1} map[images:2]"}, groupsOf(t, q, "/accounts/acme/usage?by=key&endpoint=unknown"))
	assert.Contains(t, groupsOf(t, q, "/usage?by=plan"), "unknown {4 0 4} map[]")
}
