package check_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func metricsOf(q *apptest.Instance) string {
	return q.Do("GET /metrics", "", "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK).Body
}

func awaitFleet(t *testing.T, size string, instances ...*apptest.Instance) {
	t.Helper()
	apptest.Eventually(t, "the fleet is "+size, func() bool {
		for _, q := range instances {
			if !strings.Contains(metricsOf(q), "quotaline_fleet_size "+size+"\n") {
				return false
			}
		}
		return true
	})
}

func TestADividedLimitFollowsTheFleet(t *testing.T) {
	a := start(t, "name: hour, limit: 11, window: 1h, algorithm: fixed_window, consistency: divided")
	b, c := a.Peer(), a.Peer()
	awaitFleet(t, "3", a, b, c)
	assert.ElementsMatch(t, []int{4, 4, 3}, []int{a.Passes(11, byFirstKey), b.Passes(11, byFirstKey), c.Passes(11, byFirstKey)})
	assert.Contains(t, metricsOf(a), "quotaline_redis_batch_size_count 0\n")

	c.Stop()
	awaitFleet(t, "2", a, b)
	a.Clock.Advance(time.Hour)
	assert.ElementsMatch(t, []int{6, 5}, []int{a.Passes(11, byFirstKey), b.Passes(11, byFirstKey)})
}

func TestAStoppingInstanceHandsOverWhatItSynced(t *testing.T) {
	a := start(t, "name: hour, limit: 10, window: 1h, consistency: synced")
	b := a.Peer()
	assert.Equal(t, 7, b.Passes(7, byFirstKey))
	b.Stop()
	assert.Contains(t, a.API("GET /accounts/acme/keys/first/usage", "").Body, `"used":7`)
}

func TestAStoppingInstanceIsNotReadyButStillAnswers(t *testing.T) {
	q := start(t, "name: hour, limit: 10, window: 1h").Peer(func(i *apptest.Instance) { i.Config.ShutdownDelay = 5 * time.Second })
	go q.Stop()
	apptest.Eventually(t, "readiness drops", func() bool { return q.Do("GET /readyz", "").Status == http.StatusServiceUnavailable })
	assert.Equal(t, 10, q.Passes(11, byFirstKey))
}

func TestAShadowRuleRefusesNothingAndShowsNowhere(t *testing.T) {
	q := start(t, "name: trial, limit: 2, window: 1h, mode: Shadow", "name: hour, limit: 10, window: 1h")
	assert.Equal(t, 5, q.Passes(5, byFirstKey))
	response := q.Do("GET /check", "", withKey).Expect(http.StatusOK)
	assert.NotContains(t, response.Body+response.Header.Get("RateLimit-Policy"), "trial")
	assert.Contains(t, metricsOf(q), `quotaline_shadow_refusals_total{plan="basic",rule="trial"} 4`)
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"allowed":6,"refused":0`)

	q.Apply(planWith("name: trial, limit: 2, window: 1h", "name: hour, limit: 10, window: 1h"))
	assert.Zero(t, q.Passes(1, byFirstKey))
}

func TestMetricsCountDecisionsWithoutNamingSubjects(t *testing.T) {
	q := start(t, "name: hour, limit: 2, window: 1h")
	q.Passes(5, byFirstKey)
	q.Do("GET /check", "", "X-API-Key: nobody's").Expect(http.StatusUnauthorized)
	q.Check(`{"plan": "invented", "user": "u"}`).Expect(http.StatusBadRequest)

	metrics := metricsOf(q)
	for _, line := range []string{
		`quotaline_decisions_total{outcome="allowed",plan="basic",rule="hour"} 2`,
		`quotaline_decisions_total{outcome="rate_limited",plan="basic",rule="hour"} 3`,
		`quotaline_decisions_total{outcome="key_invalid",plan="",rule=""} 1`,
		`quotaline_check_duration_seconds_count 7`, `quotaline_redis_errors_total 0`,
	} {
		assert.Contains(t, metrics, line+"\n")
	}
	for _, private := range []string{firstKey, "acme", "invented", "nobody"} {
		assert.NotContains(t, metrics, private)
	}
}

func TestAnEvictionPolicyIsWarnedOfAtStart(t *testing.T) {
	q := start(t, "name: hour, limit: 2, window: 1h")
	assert.NotContains(t, q.Log.String(), "maxmemory")
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	assert.Contains(t, q.Peer().Log.String(), "maxmemory-policy is allkeys-lru")
}
