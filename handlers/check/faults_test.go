package check_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestWithoutRedisEachRuleSaysWhatHappens(t *testing.T) {
	direct := start(t, "name: open, limit: 1, window: 1h", "name: closed, limit: 1, window: 1h, routes: [/pay], on_failure: closed")
	proxy := testenv.StartProxy(t, "redis.sock", direct.Redis.Socket())
	q := direct.Peer(func(i *apptest.Instance) {
		i.Config.RedisURL, i.Config.RedisTimeout = "unix://"+proxy.Socket, 100*time.Millisecond
	})
	proxy.Silence(true)

	for range 2 {
		assert.True(t, q.Check(byFirstKey).Expect(http.StatusOK).Answer().Degraded)
	}
	closed := q.Check(with(`"route": "POST /pay"`)).Expect(http.StatusServiceUnavailable)
	assert.Equal(t, wire.StoreUnavailable, closed.Answer().Reason)
	assert.Equal(t, "1", closed.Header.Get("Retry-After"))
	assert.Contains(t, q.Do("GET /readyz", "").Expect(http.StatusOK).Body, `"redis":"down"`)
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"rules":[],"degraded":true`)
	assert.Equal(t, 1, strings.Count(q.Log.String(), "checks are degraded"))

	proxy.Silence(false)
	apptest.Eventually(t, "counting resumes", func() bool { return q.Check(byFirstKey).Status == http.StatusTooManyRequests })
}

func TestChecksGoOnWithoutPostgresAndTheirUsageLandsOnce(t *testing.T) {
	q := start(t, "name: hour, limit: 5, window: 1h")
	restore := testenv.CutOff(t, q.Config.DatabaseURL)

	assert.Equal(t, 5, q.Passes(8, byFirstKey))
	assert.Contains(t, q.Do("GET /readyz", "").Expect(http.StatusOK).Body, `"postgres":"down"`)
	q.API("GET /accounts/acme", "").Expect(http.StatusServiceUnavailable)
	apptest.Eventually(t, "a flush fails", func() bool { return strings.Contains(q.Log.String(), "cannot store usage") })

	restore()
	apptest.Eventually(t, "the usage lands", func() bool {
		return strings.Contains(q.API("GET /accounts/acme/usage", "").Body, `"allowed":5,"refused":3,"cost":5,"step`)
	})
}

func TestASettlementDoesNotQueueBehindAHangingPostgres(t *testing.T) {
	q := start(t, monthly)
	held, database := reserve(q, with(`"reserve": true`)), q.Config.DatabaseURL
	require.Less(t, q.API("DELETE /accounts/acme", "").Status, http.StatusMultipleChoices)
	testenv.LockTable(t, database, "deletions")
	testenv.Execute(t, database, "UPDATE installation SET revision = revision + 1")
	apptest.Eventually(t, "the catalog hangs", func() bool {
		return len(testenv.Query[int32](t, database, "SELECT pid FROM pg_locks WHERE relation = 'deletions'::regclass AND NOT granted")) > 0
	})

	assert.Contains(t, post(q, "settle", reservationBody(held)).Expect(http.StatusServiceUnavailable).Detail(), "has not reached this instance")
	assert.NotContains(t, q.Log.String(), "cannot read changes", "the catalog has not given up yet")
}

func TestTheMemoryStoreCountsAlike(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith("name: hour, limit: 5, window: 1h"), func(i *apptest.Instance) { i.Config.RedisURL = "memory" })
	assert.Equal(t, 5, q.Passes(8, byFirstKey))
	assert.Zero(t, q.Redis.Client.DBSize(t.Context()).Val())
}
