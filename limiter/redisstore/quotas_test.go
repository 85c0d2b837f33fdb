package redisstore_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

var daily = limiter.Rule{Name: "day", Limit: 100, Period: limiter.Day}

func (c *client) standing(rule int) limiter.Standing {
	c.t.Helper()
	standings, err := c.Standings(c.t.Context(), c.request)
	require.NoError(c.t, err)
	return standings[rule]
}

func (c *client) reachesStore() bool {
	_, err := c.Standings(c.t.Context(), c.request)
	return err == nil
}

func (c *client) awaitStore() {
	c.t.Helper()
	require.Eventually(c.t, c.reachesStore, time.Minute, time.Millisecond)
}

func (c *client) awaitFlush() {
	c.t.Helper()
	require.Eventually(c.t, func() bool { return c.reachesStore() && c.Flush(c.t.Context()) == nil }, time.Minute, time.Millisecond)
}

func TestWhatAQuotaAllowedWithoutRedisIsChargedAfterwards(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	monthly := limiter.Rule{Name: "month", Limit: 100, Period: limiter.Month}
	c := newClient(t, limiter.New(open(t, redis.URL), limiter.WithClock(clock.Now)), daily, monthly, yearly("rate", 1000))
	c.used()
	redis.Stop()

	c.checkConcurrently(150)
	clock.Advance(24 * time.Hour)
	c.checkConcurrently(5)
	c.request.Peek = true
	c.check()
	c.request.Peek, c.request.IdempotencyKey = false, "repeated"
	c.checkConcurrently(2)
	require.Error(t, c.Flush(t.Context()))

	redis.Start(t)
	c.awaitFlush()
	c.awaitFlush()
	assert.EqualValues(t, 6, c.standing(0).Used, "yesterday's checks are not charged to today")
	assert.EqualValues(t, 157, c.standing(1).Used, "even past the limit")
	assert.EqualValues(t, 1, c.standing(2).Used, "only quotas are charged after an outage")
}

func TestAReservationMadeWithoutRedisIsChargedAsItIsSettled(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	tokens := limiter.Rule{Name: "tokens", Limit: 1_000_000, Period: limiter.Month, Counts: "tokens"}
	c := newClient(t, limiter.New(open(t, redis.URL), limiter.WithClock(clock.Now)), tokens, daily)
	redis.Stop()
	reserve := func(estimate int64, ttl time.Duration) *limiter.Reservation {
		c.request.Reserve, c.request.Units, c.request.TTL = true, map[string]int64{"tokens": estimate}, ttl
		return c.check().Reservation
	}
	settle := func(r *limiter.Reservation, final int64) {
		_, err := c.Settle(t.Context(), r, limiter.Final{Units: map[string]int64{"tokens": final}})
		require.NoError(t, err)
	}
	awaitUsed := func(want int64) {
		t.Helper()
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			clock.Advance(time.Millisecond)
			standings, err := c.Standings(t.Context(), c.request)
			require.NoError(collect, err)
			assert.Equal(collect, want, standings[0].Used)
		}, time.Minute, 5*time.Millisecond)
	}

	refunded, extended := reserve(50_000, 0), reserve(50_000, 0)
	settle(refunded, 1)
	settle(refunded, 7)
	settle(reserve(0, 0), 20)
	reserve(300, 0)
	reserve(50_000, 2*time.Hour)
	_, err := c.Extend(t.Context(), extended, time.Hour)
	require.NoError(t, err)

	redis.Start(t)
	awaitUsed(21)
	clock.Advance(limiter.DefaultTTL)
	awaitUsed(321)
	settle(extended, 4000)
	awaitUsed(4321)
	c.awaitFlush()
	assert.EqualValues(t, 54_321, c.standing(0).Used, "Flush charges unsettled reservations as they were reserved")
	assert.EqualValues(t, 5, c.standing(1).Used, "an amount that a settlement leaves out stays as reserved")
}

func TestAQuotaIsNotChargedAgainForALostReply(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket), limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), daily)
	c.used()
	proxy.DropNextReply()
	require.Error(t, c.check().Failure)
	c.awaitFlush()
	assert.EqualValues(t, 2, c.standing(0).Used)
}

func TestALossIsRecoveredFromOnce(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store, ctx := open(t, redis.URL), t.Context()
	restores := func(during func() error) (calls int) {
		_ = store.Recover(ctx, func(context.Context) error {
			calls++
			return during()
		})
		return calls
	}
	succeed, flush := func() error { return nil }, func() error { return redis.Client.FlushAll(ctx).Err() }
	assert.Equal(t, 1, restores(succeed))
	marker := redis.Client.Keys(ctx, "*").Val()[0]
	require.NoError(t, redis.Client.Expire(ctx, marker, time.Hour).Err())
	assert.False(t, open(t, redis.URL).MayHaveLost(ctx), "another store sees the same marker")
	assert.Greater(t, redis.Client.TTL(ctx, marker).Val(), 24*time.Hour, "and keeps it from expiring")
	assert.Zero(t, restores(succeed))

	require.NoError(t, flush())
	assert.Equal(t, 1, restores(func() error { return errors.New("no checkpoints") }))
	assert.Equal(t, 1, restores(flush))
	assert.Equal(t, 1, restores(succeed))
	assert.False(t, store.MayHaveLost(ctx))

	redis.Stop()
	assert.False(t, store.MayHaveLost(ctx), "a server that is down cannot be restored yet")
	redis.Start(t)
	require.Eventually(t, func() bool { return store.MayHaveLost(ctx) }, time.Minute, time.Millisecond, "the data that it loaded may be out of date")
}

func TestALossOnAnyShardIsNoticed(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, nil)
	store := open(t, cluster.URL)
	for _, primary := range cluster.Primaries {
		require.NoError(t, store.Recover(t.Context(), func(context.Context) error { return nil }))
		require.False(t, store.MayHaveLost(t.Context()))
		require.NoError(t, primary.Client.FlushAll(t.Context()).Err())
		require.True(t, store.MayHaveLost(t.Context()))
	}
}
