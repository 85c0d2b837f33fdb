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
)

var peekFirst = with(`"peek": true`)

func awaitUsed(t *testing.T, q *apptest.Instance, want ...int64) {
	t.Helper()
	apptest.Eventually(t, "the quotas are back", func() bool {
		var used []int64
		for _, rule := range q.Check(peekFirst).Answer().Rules {
			used = append(used, rule.Used)
		}
		return assert.ObjectsAreEqual(want, used)
	})
}

func awaitCheckpoint(t *testing.T, q *apptest.Instance, used int64) {
	t.Helper()
	apptest.Eventually(t, "the checkpoint is saved", func() bool {
		return len(testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT charged - refunded FROM quota_checkpoints")) > 0 &&
			testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT min(charged - refunded) FROM quota_checkpoints")[0] == used
	})
}

func TestQuotasAndBudgetsSurviveAFlush(t *testing.T) {
	q := start(t, "name: Day, limit: 10, window: day", "name: month, limit: 100, window: month, per: key")
	q.API("PATCH /accounts/acme/keys/first", `{"budget": 50}`).Expect(http.StatusOK)
	other := q.Peer()
	assert.Equal(t, 7, q.Passes(4, byFirstKey)+other.Passes(3, byFirstKey))
	other.Stop()

	for range 2 {
		require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
		awaitUsed(t, q, 7, 7, 7)
	}
	assert.Equal(t, 3, q.Passes(10, byFirstKey))
}

func TestAnInstanceRestoresQuotasBeforeItServes(t *testing.T) {
	q := start(t, "name: day, limit: 10, window: day")
	assert.Equal(t, 7, q.Passes(7, byFirstKey))
	q.Stop()
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	assert.EqualValues(t, 7, q.Peer().Check(peekFirst).Answer().Rules[0].Used)
	assert.Equal(t, 3, q.Peer(func(i *apptest.Instance) { i.Config.RedisURL = "memory" }).Passes(10, byFirstKey))
}

func TestAResetAndARefundOutliveAFlush(t *testing.T) {
	q := start(t, "name: day, limit: 100, window: day")
	q.Check(with(`"cost": 90`)).Expect(http.StatusOK)
	awaitCheckpoint(t, q, 90)
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	q.API("PUT /accounts/acme/counters/day", `{"used": 5}`).Expect(http.StatusOK) // perhaps before the restore
	reservation := q.Check(with(`"cost": 50, "reserve": true`)).Expect(http.StatusOK).Answer().Reservation
	awaitCheckpoint(t, q, 55)
	q.Do("POST /check/settle", `{"reservation": "`+reservation+`", "cost": 10}`, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)

	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	awaitUsed(t, q, 15)
}

func TestAnEvictedQuotaComesBackWhenItIsUsed(t *testing.T) {
	q := start(t, "name: day, limit: 100, window: day")
	q.Check(with(`"cost": 90`)).Expect(http.StatusOK)
	awaitCheckpoint(t, q, 90)
	require.NoError(t, q.Redis.Client.Del(t.Context(), q.Redis.Client.Keys(t.Context(), "*{a:*").Val()...).Err())
	q.Clock.Advance(time.Second)
	q.Check(byFirstKey).Expect(http.StatusOK)
	awaitUsed(t, q, 90)
}

func TestAnOutageIsChargedOnTopOfWhatIsRestored(t *testing.T) {
	t.Parallel()
	node := testenv.StartNode(t, nil)
	q := apptest.Start(t, planWith("name: day, limit: 100, window: day"), func(i *apptest.Instance) { i.Config.RedisURL = "redis://" + node.Address })
	assert.Equal(t, 20, q.Passes(20, byFirstKey))
	node.Kill()
	apptest.Eventually(t, "the breaker is open", func() bool {
		q.Check(peekFirst)
		return strings.Contains(metricsOf(q), `quotaline_redis_breaker_open{server="`+node.Address+`"} 1`)
	})
	for range 30 {
		assert.True(t, q.Check(byFirstKey).Expect(http.StatusOK).Answer().Degraded)
	}
	assert.Contains(t, metricsOf(q), "quotaline_degraded_checks_total 30\n")
	apptest.Eventually(t, "the console knows", func() bool { return strings.Contains(q.API("GET /overview", "").Body, `"degraded":30`) })

	node.Start(t)
	apptest.Eventually(t, "it is charged", func() bool {
		q.Clock.Advance(time.Millisecond)
		rules := q.Check(peekFirst).Answer().Rules
		return len(rules) == 1 && rules[0].Used == 50
	})
}
