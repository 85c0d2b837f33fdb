package check_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

func batchOf(checks ...string) string {
	return `{"checks": [` + strings.Join(checks, ",") + `]}`
}

func resultsOf(response apptest.Response) []wire.Answer {
	return apptest.Decode[struct{ Results []wire.Answer }](response.Expect(http.StatusOK)).Results
}

func TestABatchIsDecidedInOrderAndCheckByCheck(t *testing.T) {
	q := start(t, "name: minute, limit: 2, window: 1m")
	results := resultsOf(post(q, "batch", batchOf(
		byFirstKey, with(`"cost": -1`), `{"key": "unknown"}`, `7`, with(`"user": "`+strings.Repeat("u", wire.MaxCheckBytes)+`"`),
		byFirstKey, byFirstKey, bySecondKey,
	)))
	var statuses []int
	for _, result := range results {
		statuses = append(statuses, result.StatusCode())
	}
	assert.Equal(t, []int{200, 400, 401, 400, 413, 200, 429, 200}, statuses)
	assert.Contains(t, results[1].Detail, "cost: must be")
	assert.JSONEq(t, `{"results": []}`, post(q, "batch", batchOf()).Body)
}

func TestABadBatchChargesNothing(t *testing.T) {
	q := start(t, "name: minute, limit: 600, window: 1m")
	thousand := slices.Repeat([]string{byFirstKey}, wire.MaxBatchChecks)
	for body, want := range map[string]string{
		`{}`:                                     "checks: is required",
		`{"checks": {}}`:                         "checks: must be a list",
		batchOf(append(thousand, byFirstKey)...): "checks: at most 1,000 checks are allowed",
	} {
		assert.Equal(t, want, post(q, "batch", body).Expect(http.StatusBadRequest).Detail())
	}
	post(q, "batch", batchOf(byFirstKey+strings.Repeat(" ", wire.MaxBatchBytes))).Expect(http.StatusRequestEntityTooLarge)
	q.Do("POST /check/batch", batchOf(byFirstKey), withKey).Expect(http.StatusUnauthorized)

	results := resultsOf(post(q, "batch", batchOf(thousand...)))
	assert.Equal(t, 600, slices.IndexFunc(results, func(a wire.Answer) bool { return !a.Allowed }))
}

func TestABatchDoesNotWaitForASilentRedisOnceForEachCheck(t *testing.T) {
	patient := start(t, "name: minute, limit: 2, window: 1m")
	proxy := testenv.StartProxy(t, "redis.sock", patient.Redis.Socket())
	// If each check waited in turn, the batch would exceed the test binary's timeout.
	q := patient.Peer(func(i *apptest.Instance) {
		i.Config.RedisURL, i.Config.RedisTimeout = "unix://"+proxy.Socket, 700*time.Millisecond
	})
	proxy.Silence(true)

	results := resultsOf(post(q, "batch", batchOf(slices.Repeat([]string{byFirstKey}, wire.MaxBatchChecks)...)))
	require.Len(t, results, wire.MaxBatchChecks)
	assert.False(t, slices.ContainsFunc(results, func(a wire.Answer) bool { return !a.Allowed || !a.Degraded }))
}
