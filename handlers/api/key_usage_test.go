package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const ownKey, ownUsage = "the-own-key-of-acme", "GET /portal/api/usage"

type usageOfKey struct {
	Key, Plan        string
	Paused, Degraded bool
	Rules            []wire.Standing
	report.History
}

func startForScripts(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
settings: {key_sources: ["query:api_key"]}
plans:
  - name: basic
    prepaid: true
    prices: [{each: $0.01}]
    rules:
      - {name: monthly, limit: 100, window: month}
      - {name: projects, limit: 50, window: month, by: project, limits: {listed: 60}}
      - {name: unreleased, limit: 1, window: 1h, mode: shadow}
accounts:
  - name: acme
    plan: basic
    external_id: private-id
    keys: [{name: own, secret: `+ownKey+`}, {name: private, secret: the-other-key-of-acme, labels: {project: private}}]`)
}

func TestAScriptReadsItsOwnAllowanceForNothing(t *testing.T) {
	q := startForScripts(t)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$77"}`).Expect(http.StatusCreated)
	q.Passes(3, `{"key": "`+ownKey+`"}`)
	q.Passes(4, `{"key": "the-other-key-of-acme"}`)

	for _, response := range []apptest.Response{
		q.Do(ownUsage, "", "X-API-Key: "+ownKey), q.Do(ownUsage, "", "Authorization: Bearer "+ownKey), q.Do(ownUsage+"?api_key="+ownKey, ""),
	} {
		usage := apptest.Decode[usageOfKey](response.Expect(http.StatusOK))
		assert.Equal(t, []string{"own", "basic", "2026-03-01"}, []string{usage.Key, usage.Plan, usage.From.Format("2006-01-02")})
		assert.EqualValues(t, 3, usage.Allowed)
		remaining := map[string]int64{}
		for _, rule := range usage.Rules {
			remaining[rule.Name+" "+rule.Label] = rule.Remaining
		}
		assert.Equal(t, map[string]int64{"monthly ": 93, "projects ": 47, "projects listed": 60}, remaining)
		assert.NotRegexp(t, "private|unreleased|balance|7693", response.Body)
		assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
	}
	assert.Zero(t, apptest.Decode[usageOfKey](q.Do(ownUsage+"?from=2026-03-01&to=2026-03-02", "", "X-API-Key: "+ownKey)).Allowed)
	q.Do(ownUsage+"?from=soon", "", "X-API-Key: "+ownKey).Expect(http.StatusUnprocessableEntity)
}

func TestOnlyAWorkingKeyReadsUsage(t *testing.T) {
	q := startForScripts(t)
	for want, headers := range map[string][]string{
		"send a key":         nil,
		"unknown, revoked":   {"Authorization: Bearer " + apptest.Token},
		"two different keys": {"X-API-Key: " + ownKey, "Authorization: Bearer the-other-key-of-acme"},
		"is repeated":        {"X-API-Key: " + ownKey, "X-API-Key: " + ownKey},
	} {
		assert.Contains(t, q.Do(ownUsage, "", headers...).Expect(http.StatusUnauthorized).Detail(), want)
	}
	q.API("PATCH /accounts/acme/keys/own", `{"paused": true}`).Expect(http.StatusOK)
	q.Redis.Stop()
	usage := apptest.Decode[usageOfKey](q.Do(ownUsage, "", "X-API-Key: "+ownKey).Expect(http.StatusOK))
	assert.True(t, usage.Paused && usage.Degraded)
	q.API("DELETE /accounts/acme/keys/own", "").Expect(http.StatusNoContent)
	q.Do(ownUsage, "", "X-API-Key: "+ownKey).Expect(http.StatusUnauthorized)
}
