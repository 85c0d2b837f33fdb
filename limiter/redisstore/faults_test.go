package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestCountingSurvivesAFlushedScriptAndARestart(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	c := newClient(t, limiter.New(open(t, redis.URL)), yearly("year", 10))
	assert.EqualValues(t, 1, c.used())

	require.NoError(t, redis.Client.ScriptFlush(t.Context()).Err())
	assert.EqualValues(t, 2, c.used())

	redis.Stop()
	redis.Start(t)
	assert.EqualValues(t, 3, c.used())
}

func TestALostReplyIsChargedOnce(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket+"?max_retries=5")), yearly("year", 10))
	assert.EqualValues(t, 1, c.used())

	proxy.DropNextReply()
	require.Error(t, c.check().Failure)
	assert.EqualValues(t, 3, c.used())
}

func TestCountingResumesAfterAFailoverBehindAProxy(t *testing.T) {
	t.Parallel()
	old, promoted := testenv.StartRedis(t), testenv.StartRedis(t)
	proxy := testenv.StartProxy(t, "redis.sock", old.Socket())
	c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket)), yearly("year", 10))
	assert.EqualValues(t, 1, c.used())

	proxy.Retarget(promoted.Socket())
	// Nothing can listen on port 0, so the server becomes a replica without a primary.
	require.NoError(t, old.Client.Do(t.Context(), "REPLICAOF", "127.0.0.1", 0).Err())
	require.ErrorContains(t, c.check().Failure, "READONLY")
	assert.EqualValues(t, 1, c.used())
	assert.EqualValues(t, 2, c.used())
}

func TestARedisThatRefusesScriptsWithoutKeysIsUsedAndProbed(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, "unix://"+testenv.StartServerless(t, redis).Socket)
	require.NoError(t, store.Ping(t.Context()))
	c := newClient(t, limiter.New(store), yearly("year", 10))
	assert.EqualValues(t, 1, c.used())

	redis.Stop()
	require.Eventually(t, func() bool { return c.check().Failure != nil && store.Servers()[0].Down != nil }, time.Minute, time.Millisecond)
	redis.Start(t)
	assert.EqualValues(t, 2, c.awaitAnswer().Binding().Used)
}

func TestAnUnresponsiveRedisBlocksNoCheck(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	l := limiter.New(open(t, "unix://"+proxy.Socket, redisstore.WithTimeout(100*time.Millisecond)))
	lenient, strict := yearly("open", 1000), yearly("closed", 1000)
	strict.OnFailure = limiter.FailClosed
	openOnly, mixed := newClient(t, l, lenient), newClient(t, l, lenient, strict)
	answers := func() bool { return openOnly.check().Failure == nil }
	require.Eventually(t, answers, time.Minute, time.Millisecond)

	proxy.Silence(true)
	for _, decision := range openOnly.checkConcurrently(200) {
		require.Error(t, decision.Failure)
		assert.True(t, decision.Allowed)
		assert.Empty(t, decision.Rules)
	}
	for _, decision := range mixed.checkConcurrently(200) {
		assert.Equal(t, limiter.StoreUnavailable, decision.Reason)
		assert.Equal(t, time.Second, decision.RetryAfter)
	}
	openOnly.request.Cost = new(int64(1001))
	assert.Equal(t, limiter.CostExceedsLimit, openOnly.check().Reason, "needs no counter")
	openOnly.request.Cost = nil

	proxy.Silence(false)
	require.Eventually(t, answers, time.Minute, time.Millisecond)
}

func TestOutOfMemoryIsAnOutageThatChargesNothing(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	log := limiter.Rule{Name: "log", Limit: 10, Window: time.Hour, Algorithm: limiter.SlidingLog}
	c := newClient(t, limiter.New(open(t, redis.URL)), log, yearly("year", 10))
	assert.EqualValues(t, 1, c.used())

	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.ErrorContains(t, c.check().Failure, "OOM")

	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	for _, standing := range c.check().Rules {
		assert.EqualValues(t, 2, standing.Used, standing.Rule.Name)
	}
}

func TestAnEvictedCounterStartsFromZero(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	log := limiter.Rule{Name: "log", Limit: 10, Window: time.Hour, Algorithm: limiter.SlidingLog}
	c := newClient(t, limiter.New(open(t, redis.URL)), log, yearly("year", 10))
	c.check()

	require.EqualValues(t, 1, redis.Client.Del(t.Context(), "ql:{a:acme}k:k").Val())
	decision := c.check()
	require.NoError(t, decision.Failure)
	assert.Equal(t, []int64{2, 1}, []int64{decision.Rules[0].Used, decision.Rules[1].Used})
}

func TestARecordOfAnotherVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	c := newClient(t, limiter.New(open(t, redis.URL)), yearly("year", 10))
	require.NoError(t, redis.Client.Set(t.Context(), "ql:{a:acme}k:k", "\x7f", time.Hour).Err())

	require.ErrorContains(t, c.check().Failure, "cannot read")
	assert.Equal(t, "\x7f", redis.Client.Get(t.Context(), "ql:{a:acme}k:k").Val())
	c.request.Key = "another"
	assert.EqualValues(t, 1, c.used())
}

func TestALocalRuleIsEnforcedInMemoryWithoutRedis(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	slots := limiter.Rule{Name: "slots", Limit: 1, Algorithm: limiter.Concurrency, OnFailure: limiter.FailLocal}
	c := newClient(t, limiter.New(open(t, redis.URL)), yearly("open", 1), slots)
	c.request.TTL = time.Hour
	shared := c.check().Reservation
	redis.Stop()

	_, err := c.Settle(t.Context(), shared, limiter.Final{})
	require.Error(t, err)
	local := c.check()
	require.Error(t, local.Failure)
	require.True(t, local.Allowed)
	assert.Equal(t, limiter.RateLimited, c.check().Reason)
	_, err = c.Settle(t.Context(), local.Reservation, limiter.Final{})
	require.NoError(t, err)
	assert.True(t, c.check().Allowed)
}

func TestASettlementWhoseReplyWasLostCanBeRepeated(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket)), yearly("year", 100))
	c.request.Reserve = true
	reservation, final := c.check().Reservation, limiter.Final{Cost: new(int64(10))}

	proxy.DropNextReply()
	_, err := c.Settle(t.Context(), reservation, final)
	require.Error(t, err)
	settlement, err := c.Settle(t.Context(), reservation, final)
	require.NoError(t, err)
	assert.True(t, settlement.Replayed)
	assert.EqualValues(t, 11, c.used())
}
