package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// fleet is several limiters that share one Redis and one clock. Each has a client for the same subject.
type fleet struct {
	t       *testing.T
	redis   *testenv.Redis
	clock   *testenv.Clock
	clients []*client
}

func newFleet(t *testing.T, size int, rules ...limiter.Rule) *fleet {
	t.Helper()
	f := &fleet{t: t, redis: testenv.StartRedis(t), clock: testenv.NewClock("2027-01-01T12:00:00Z")}
	for rank := range size {
		l := limiter.New(open(t, f.redis.URL), limiter.WithClock(f.clock.Now))
		l.SetFleet(rank, size)
		f.clients = append(f.clients, newClient(t, l, rules...))
	}
	return f
}

// countAllowed makes that many checks on each limiter, and returns how many each allows.
func (f *fleet) countAllowed(checks int) (allowed []int) {
	for _, c := range f.clients {
		allowed = append(allowed, c.countAllowed(checks))
	}
	return allowed
}

func (f *fleet) flush() {
	for _, c := range f.clients {
		require.NoError(f.t, c.Flush(f.t.Context()))
	}
}

func (c *client) countAllowed(checks int) (allowed int) {
	for range checks {
		if c.check().Allowed {
			allowed++
		}
	}
	return allowed
}

func hourly(limit int64, algorithm limiter.Algorithm, consistency limiter.Consistency) limiter.Rule {
	return limiter.Rule{Name: string(consistency), Limit: limit, Window: time.Hour, Algorithm: algorithm, Consistency: consistency}
}

func forEachAlgorithm(t *testing.T, test func(*testing.T, limiter.Algorithm)) {
	t.Helper()
	t.Parallel()
	for _, algorithm := range []limiter.Algorithm{limiter.FixedWindow, limiter.SlidingWindow, limiter.SlidingLog, limiter.TokenBucket} {
		t.Run(string(algorithm), func(t *testing.T) { test(t, algorithm) })
	}
}

func TestDividedSharesAddUpToTheLimitWithoutRedis(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		f := newFleet(t, 3, hourly(11, algorithm, limiter.Divided))
		f.redis.Stop()
		first := f.clients[0].check()
		require.NoError(t, first.Failure)
		assert.Equal(t, []int64{11, 2, 9}, []int64{first.Rules[0].Limit, first.Rules[0].Used, first.Rules[0].Remaining})
		assert.Equal(t, []int{3, 4, 3}, f.countAllowed(20))

		refusal := f.clients[0].check()
		assert.Equal(t, limiter.RateLimited, refusal.Reason)
		f.clock.Advance(refusal.RetryAfter - time.Millisecond)
		assert.False(t, f.clients[0].check().Allowed)
		f.clock.Advance(time.Millisecond)
		assert.True(t, f.clients[0].check().Allowed)
	})
}

func TestADividedShareFollowsTheFleet(t *testing.T) {
	t.Parallel()
	c := newFleet(t, 4, hourly(100, limiter.FixedWindow, limiter.Divided)).clients[0]
	assert.Equal(t, 25, c.countAllowed(100))
	c.SetFleet(0, 2)
	assert.Equal(t, 25, c.countAllowed(100))
	c.SetFleet(0, 10)
	assert.Zero(t, c.countAllowed(100))
	require.ErrorContains(t, c.Set(t.Context(), c.request, "divided", 0), "is divided")
}

func TestADividedShareAlwaysFitsOneCheck(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		assert.Equal(t, []int{1, 1, 1}, newFleet(t, 3, hourly(2, algorithm, limiter.Divided)).countAllowed(5))
		assert.Equal(t, []int{0, 0}, newFleet(t, 2, hourly(0, algorithm, limiter.Divided)).countAllowed(5))

		c := newFleet(t, 2, hourly(10, algorithm, limiter.Divided)).clients[0]
		c.request.Cost = new(int64(11))
		assert.Equal(t, limiter.CostExceedsLimit, c.check().Reason)
		c.request.Cost = new(int64(8))
		assert.Equal(t, 1, c.countAllowed(5))
	})
}

func TestADividedLeakyBucketDelaysAtItsShareOfTheRate(t *testing.T) {
	t.Parallel()
	rule := hourly(7200, limiter.LeakyBucket, limiter.Divided)
	rule.MaxDelay = time.Second
	c := newFleet(t, 2, rule).clients[0]
	assert.Equal(t, []time.Duration{0, time.Second}, []time.Duration{c.check().Delay, c.check().Delay})
	assert.False(t, c.check().Allowed)
}

func TestSyncedLimitersLearnWhatTheOthersSpent(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		f := newFleet(t, 2, hourly(10, algorithm, limiter.Synced))
		a, b := f.clients[0], f.clients[1]
		assert.Equal(t, 6, a.countAllowed(6))
		f.flush()
		assert.Equal(t, 1, b.countAllowed(1))
		f.flush()
		assert.EqualValues(t, 7, a.standing(0).Used)
		assert.Equal(t, 3, b.countAllowed(10))
		f.flush()

		assert.True(t, a.check().Allowed, "it has not synced yet")
		f.flush()
		assert.Equal(t, []int{0, 0}, f.countAllowed(10))
		assert.EqualValues(t, 11, b.standing(0).Used)

		require.NoError(t, a.Set(t.Context(), a.request, "synced", 0))
		assert.True(t, a.check().Allowed)
		assert.False(t, b.check().Allowed)
		f.clock.Advance(time.Millisecond)
		require.Eventually(t, func() bool { return b.check().Allowed }, time.Minute, time.Millisecond, "it syncs in the background")
	})
}

func TestASyncedWindowDoesNotCarryOver(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, hourly(10, limiter.FixedWindow, limiter.Synced))
	assert.Equal(t, []int{10}, f.countAllowed(20))
	f.clock.Advance(time.Hour)
	f.flush()
	assert.Equal(t, []int{10}, f.countAllowed(20))
}

func TestASyncedCheckDoesNotWaitForRedis(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, hourly(10, limiter.FixedWindow, limiter.Synced))
	require.NoError(t, f.redis.Client.Do(t.Context(), "CLIENT", "PAUSE", 600_000, "WRITE").Err())
	assert.Equal(t, []int{10}, f.countAllowed(20))
	require.NoError(t, f.redis.Client.ClientUnpause(t.Context()).Err())
	f.flush()
	assert.EqualValues(t, 10, f.clients[0].standing(0).Used)
}

func TestAMixOfLocalAndExactIsAllOrNothing(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		for _, local := range []limiter.Consistency{limiter.Synced, limiter.Divided} {
			for _, limits := range [][2]int64{{2, 10}, {10, 2}} {
				f := newFleet(t, 1, hourly(limits[0], algorithm, local), hourly(limits[1], algorithm, limiter.Exact))
				c := f.clients[0]
				assert.Equal(t, 2, c.countAllowed(20))
				f.flush()
				assert.Equal(t, []int64{2, 2}, []int64{c.standing(0).Used, c.standing(1).Used}, "%s %v", local, limits)
			}
		}
	})
}

func TestLocalRulesHonourRepeatsAndSettlements(t *testing.T) {
	t.Parallel()
	c := newFleet(t, 1, hourly(2, limiter.FixedWindow, limiter.Divided), hourly(10, limiter.FixedWindow, limiter.Synced)).clients[0]
	c.request.IdempotencyKey, c.request.Reserve = "first", true
	reservation := c.check().Reservation
	assert.True(t, c.check().Replayed)
	c.request.IdempotencyKey = "second"
	assert.Equal(t, 3, c.countAllowed(3), "a repeat passes a divided rule that is used up")
	c.request.IdempotencyKey = "third"
	assert.False(t, c.check().Allowed)

	_, err := c.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(5))})
	require.NoError(t, err)
	assert.Equal(t, []int64{2, 6}, []int64{c.standing(0).Used, c.standing(1).Used})
}

func TestWithoutRedisALocalFailureEnforcesAShare(t *testing.T) {
	t.Parallel()
	rule := hourly(10, limiter.FixedWindow, limiter.Exact)
	rule.OnFailure = limiter.FailLocal
	f := newFleet(t, 3, rule)
	f.redis.Stop()
	assert.Equal(t, []int{4, 3, 3}, f.countAllowed(20))
	require.Error(t, f.clients[0].check().Failure)
}

func TestASyncedRuleFollowsOnFailureOnceRedisIsDown(t *testing.T) {
	t.Parallel()
	rule := hourly(1_000_000, limiter.FixedWindow, limiter.Synced)
	rule.OnFailure = limiter.FailClosed
	f := newFleet(t, 1, rule)
	c := f.clients[0]
	f.redis.Stop()
	require.Eventually(t, func() bool {
		_ = c.Flush(t.Context())
		return c.check().Reason == limiter.StoreUnavailable
	}, time.Minute, time.Millisecond)
	f.redis.Start(t)
	assert.True(t, c.awaitAnswer().Allowed)
}

func TestASyncedLogRemembersWhenItsEntriesWereMade(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, hourly(10, limiter.SlidingLog, limiter.Synced))
	c := f.clients[0]
	require.Equal(t, 5, f.clients[1].countAllowed(5))
	f.flush()
	require.Equal(t, 4, c.countAllowed(4))
	f.flush()
	f.clock.Advance(59 * time.Minute)
	require.Equal(t, 1, c.countAllowed(1))
	f.flush()
	assert.Equal(t, time.Minute, c.check().RetryAfter)
	f.clock.Advance(time.Minute)
	assert.Equal(t, 9, c.countAllowed(20))

	f.flush()
	require.NoError(t, f.clients[1].Set(t.Context(), c.request, "synced", 3))
	require.False(t, c.check().Allowed)
	f.flush()
	assert.Equal(t, 7, c.countAllowed(20))
}

func TestASyncedRuleThatFailsLocalStartsItsShareFromZero(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		rule := hourly(20, algorithm, limiter.Synced)
		rule.OnFailure = limiter.FailLocal
		f := newFleet(t, 2, rule)
		require.Equal(t, []int{6, 6}, f.countAllowed(6))
		f.flush()
		f.redis.Stop()
		c := f.clients[1]
		c.request.Peek = true
		require.Eventually(t, func() bool {
			_, _ = c.Standings(t.Context(), c.request) // opens the breaker
			return c.check().Failure != nil
		}, time.Minute, time.Millisecond)

		c.request.Peek, c.request.Reserve = false, true
		_, err := c.Settle(t.Context(), c.check().Reservation, limiter.Final{Cost: new(int64(3))})
		require.NoError(t, err)
		assert.Equal(t, 7, c.countAllowed(20))
	})
}

func TestASyncedCopyFollowsItsOwnReservations(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm limiter.Algorithm) {
		f := newFleet(t, 1, hourly(10, algorithm, limiter.Synced))
		c := f.clients[0]
		c.request.Reserve, c.request.Cost = true, new(int64(10))
		reservation := c.check().Reservation
		f.flush()
		c.request.Reserve, c.request.Cost = false, nil
		require.False(t, c.check().Allowed)
		f.flush()

		_, err := c.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(4))})
		require.NoError(t, err)
		f.flush()
		assert.Equal(t, 6, c.countAllowed(10))
	})
}
