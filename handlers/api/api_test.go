package api_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const byProduction = `{"key": "sample-acme-production-key"}`

func start(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, apptest.Example(t, "snip.yaml"))
}

func TestBadRequestsNameTheCauseAndChangeNothing(t *testing.T) {
	q := start(t)
	before := q.API("GET /config?hashes=true", "")

	for _, c := range []struct {
		route, body string
		status      int
		detail      string
	}{
		{"POST /accounts", `{"name": `, 400, "unexpected end of JSON"},
		{"POST /accounts", `{"name": "b", "plan": "basic", "colour": 1}`, 422, "colour: unexpected property"},
		{"POST /accounts", `{"name": "b", "plan": "gold"}`, 422, `plan: there is no plan named "gold"`},
		{"POST /accounts", `{"name": "b"}`, 422, "plan: is required"},
		{"POST /accounts", `{"name": "a b\u0000", "plan": "basic"}`, 422, "name: must be 1 to 64 letters"},
		{"POST /accounts", `{"name": "ACME", "plan": "basic"}`, 409, `an account named "acme" already exists`},
		{"PATCH /accounts/acme", `{"display_name": "a\u0000"}`, 422, "display_name: cannot contain control"},
		{"PATCH /accounts/acme", `{"time_zone": "Local"}`, 422, `time_zone: "Local" is not a time zone`},
		{"PATCH /accounts/acme", `{"billing_anchor": "2026-02-30"}`, 422, "billing_anchor: must be a valid date"},
		{"PATCH /accounts/acme", `{"suspended": "yes"}`, 422, "suspended: expected boolean"},
		{"PATCH /accounts/acme", `{"overrides": [{"rule": "weekly", "extra": 1}]}`, 422, `overrides[0].rule: the plan "basic" has no rule`},
		{"PATCH /accounts/acme", `{"overrides": [{"rule": "hour"}]}`, 422, "overrides[0].limit: set exactly one"},
		{"PATCH /accounts/nobody", `{}`, 404, `there is no account named "nobody"`},
		{"GET /accounts/%00%ff", ``, 404, "there is no account named"},
		{"PUT /plans/basic", `{"rules": [{"name": "r", "window": "1m"}]}`, 422, "rules[0].limit: is required"},
		{"PUT /plans/basic", `{"rules": [{"name": "r", "limit": -1, "window": "1m"}]}`, 422, "rules[0].limit: must be a whole number"},
		{"PUT /plans/basic", `{"name": "other"}`, 422, "name: must be the name in the path"},
		{"DELETE /plans/basic", ``, 409, `cannot be deleted while accounts are on it (1)`},
		{"POST /accounts/acme/keys", `{}`, 422, "name: is required"},
		{"POST /accounts/acme/keys", `{"name": "Staging"}`, 409, `a key named "staging" already exists`},
		{"POST /accounts/acme/keys", `{"name": "k", "secret": "short"}`, 422, "secret: must be 16 to 256"},
		{"POST /accounts/acme/keys", `{"name": "k", "secret": "sample-acme-staging-key"}`, 422, "secret: belongs to the active key acme/staging"},
		{"POST /accounts/acme/keys/staging/rotate", `{"overlap_seconds": -1}`, 422, "overlap_seconds: must be from 0"},
		{"PUT /accounts/acme/counters/hour", `{"used": 0}`, 422, `key: is required, since the rule "hour" counts per key`},
		{"PUT /accounts/acme/counters/monthly", `{"used": -1}`, 422, "used: must be a whole number"},
		{"PUT /accounts/acme/counters/weekly", `{"used": 0}`, 404, `there is no rule named "weekly"`},
		{"GET /accounts/acme/usage?from=3/4/2026", ``, 422, "from: could have the day or the month first"},
		{"GET /accounts/acme/usage?from=2026-03-09T09:00:00+01:00", ``, 422, "from: has an offset without its sign; in a URL, write + as %2B"},
		{"GET /accounts/acme/usage?from=2026-03-09&to=2026-03-08", ``, 422, "from: must be before to"},
		{"GET /accounts/acme/usage?form=2026-03-09", ``, 422, "form: unknown query parameter"},
		{"POST /tokens", `{"name": "t", "role": "root"}`, 422, "role: must be one of admin, viewer, provision, check"},
		{"GET /nothing", ``, 404, "no such path"},
		{"PUT /accounts", ``, 405, "this path takes GET, POST"},
	} {
		assert.Contains(t, q.API(c.route, c.body).Expect(c.status).Detail(), c.detail, c.route)
	}

	after := q.API("GET /config?hashes=true", "")
	assert.Equal(t, before.Body, after.Body)
	assert.Equal(t, before.Header.Get("ETag"), after.Header.Get("ETag"))
	assert.Empty(t, q.Log.String())
}

func TestPatchChangesOnlyWhatItGives(t *testing.T) {
	q := start(t)
	account := apptest.Decode[model.Account](q.API("PATCH /accounts/ACME", `{"display_name": " Acme Inc. "}`).Expect(http.StatusOK))
	assert.Equal(t, model.Account{
		Name: "acme", DisplayName: "Acme Inc.", Plan: "basic", TimeZone: "Europe/Berlin", BillingAnchor: "2026-01-31", CreatedAt: q.Clock.Now(),
	}, account)

	account = apptest.Decode[model.Account](q.API("PATCH /accounts/acme", `{"time_zone": null, "billing_anchor": null}`))
	assert.Equal(t, "UTC", account.TimeZone)
	assert.Empty(t, account.BillingAnchor)
	assert.NotContains(t, q.API("PATCH /accounts/acme/keys/staging", `{"budget": null}`).Expect(http.StatusOK).Body, "budget")
}

func TestWritesHonourIfMatch(t *testing.T) {
	q := start(t)
	for _, c := range []struct{ path, write, first, second string }{
		{"/plans/edge", "PUT /plans/edge", `{"description": "a"}`, `{"description": "b"}`},
		{"/accounts/acme", "PATCH /accounts/acme", `{"display_name": "a"}`, `{"display_name": "b"}`},
		{"/accounts/acme/keys/staging", "PATCH /accounts/acme/keys/staging", `{"budget": 1}`, `{"budget": 2}`},
		{"/config", "POST /config/apply", `plans: [{name: a}]`, `plans: [{name: b}]`},
	} {
		seen := "If-Match: " + q.API("GET "+c.path, "").Header.Get("ETag")
		q.API(c.write, c.first, seen).Expect(http.StatusOK)
		q.API(c.write, c.second, seen).Expect(http.StatusPreconditionFailed)
		if c.path != "/config" {
			q.API("DELETE "+c.path, "", seen).Expect(http.StatusPreconditionFailed)
		}
		q.API(c.write, c.second, "If-Match: *").Expect(http.StatusOK)
	}
	q.API("PUT /plans/new", `{}`, "If-Match: *").Expect(http.StatusPreconditionFailed)
}

func TestListsArePagedAndSearched(t *testing.T) {
	q := start(t)
	names := func(query string) (names []string, next int) {
		list := apptest.Decode[report.List[model.Plan]](q.API("GET /plans?"+query, "").Expect(http.StatusOK))
		for _, plan := range list.Items {
			names = append(names, plan.Name)
		}
		return names, list.NextOffset
	}
	first, next := names("limit=2")
	assert.Equal(t, []string{"basic", "edge"}, first)
	assert.Equal(t, 2, next)
	last, next := names("limit=2&offset=2")
	assert.Equal(t, []string{"premium"}, last)
	assert.Zero(t, next)
	found, _ := names("search=EMI")
	assert.Equal(t, []string{"premium"}, found)
	for _, literal := range []string{"%25", "_", "%00", "%ff", "'"} {
		assert.JSONEq(t, `{"items": []}`, q.API("GET /plans?search="+literal, "").Body)
	}
}

func TestKeysAreFoundUnderTheirAccountsNewName(t *testing.T) {
	q := start(t)
	q.API("PATCH /accounts/acme", `{"name": "Zenith"}`).Expect(http.StatusOK)
	found := apptest.Decode[report.List[report.KeySummary]](q.API("GET /keys?search=zenith/S", "")).Items
	require.Len(t, found, 1)
	assert.Equal(t, "staging", found[0].Name)
}

func TestEveryChangeIsAuditedAndEveryPlanVersionKept(t *testing.T) {
	q := start(t)
	token := q.API("POST /tokens", `{"name": "deploy", "role": "Admin"}`).Expect(http.StatusCreated).Secret()
	q.Do("PUT /api/v1/plans/edge", `{"rules": [{"name": "flood", "limit": 900, "window": "minute", "per": "IP"}]}`,
		"Authorization: Bearer "+token).Expect(http.StatusOK)

	newest := apptest.Decode[report.List[model.AuditEntry]](q.API("GET /audit", "")).Items[0]
	assert.Equal(t, "token deploy", newest.Actor)
	assert.Equal(t, model.Change{Action: model.Update, Kind: model.KindPlan, Name: "edge", Fields: []model.FieldChange{{
		Field: "rule flood",
		From:  "600 requests a minute per address (sliding window)",
		To:    "900 requests a minute per address (sliding window)",
	}}}, newest.Change)

	versions := apptest.Decode[report.List[model.PlanVersion]](q.API("GET /plans/edge/versions", "")).Items
	require.Len(t, versions, 2)
	assert.EqualValues(t, 600, versions[1].Rules[0].Limit)

	q.API("DELETE /tokens/deploy", "").Expect(http.StatusNoContent)
	q.Do("GET /api/v1/plans", "", "Authorization: Bearer "+token).Expect(http.StatusUnauthorized)
}

func TestUsedSecretsAreKeptNowhere(t *testing.T) {
	q := start(t)
	admin, link := q.SignIn("admin"), q.API("POST /accounts/acme/portal-links", "").Link()
	secrets := []string{
		apptest.Token, apptest.Password, path.Base(link), "sample-acme-production-key",
		admin.Secret(), q.Visitor().Enter(link).Secret(), q.KeyHolder("sample-acme-production-key").Secret(),
		q.API("POST /accounts/acme/keys", `{"name": "made"}`).Expect(http.StatusCreated).Secret(),
		q.API("POST /accounts/acme/keys/staging/rotate", `{"overlap_seconds": 9}`).Secret(),
		q.API("POST /tokens", `{"name": "made", "role": "check"}`).Secret(),
	}
	var kept []string
	q.Check(`{"key": "` + secrets[3] + `", "cost": 99999, "route": "/?key=` + secrets[3] + `"}`).Expect(http.StatusTooManyRequests)
	for _, secret := range secrets {
		kept = append(kept, q.Do("GET /check", "", "X-API-Key: "+secret).Body, q.Check(`{"key": "`+secret+`", "cost": -1}`).Body,
			q.API("POST /accounts/acme/keys", `{"secret": "`+secret+`", "label": "x"}`).Body)
	}
	for _, path := range []string{"/config?hashes=true", "/audit", "/accounts/acme", "/accounts/acme/usage", "/tokens"} {
		kept = append(kept, q.API("GET "+path, "").Expect(http.StatusOK).Body)
	}
	for _, path := range []string{"/console/keys", "/console/accounts/acme/keys/made", "/console/tokens", "/console/audit"} {
		kept = append(kept, admin.Get(path).Expect(http.StatusOK).Body)
	}
	for _, name := range q.Redis.Client.Keys(t.Context(), "*").Val() {
		kept = append(kept, name, q.Redis.Client.Get(t.Context(), name).Val())
	}
	kept = append(kept, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT schema_to_xml('public', true, false, '')::text")...)
	everything := strings.Join(kept, "\n") + q.Log.String()

	require.Contains(t, everything, "<name>made</name>")
	for _, secret := range secrets {
		assert.NotContains(t, everything, secret)
	}
}
