package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func refusalChargesNoRule(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(10, time.Hour), func(t *testing.T, hour limiter.Rule) {
		hour.Per = limiter.PerAccount
		s := newFixture(t, store, hour, rule(2, time.Minute))
		assert.Equal(t, 2, s.countAllowed(20))
		assert.Equal(t, []int64{2, 2}, s.used())
	})
}

func concurrentChecksAllowExactlyTheLimit(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(100, 24*time.Hour), func(t *testing.T, day limiter.Rule) {
		s := newFixture(t, store, day, quota(500, limiter.Month))
		assert.Equal(t, 100, countConcurrently(1000, func() bool {
			decision, err := s.limiter.Check(t.Context(), s.request)
			return assert.NoError(t, err) && assert.NoError(t, decision.Failure) && decision.Allowed
		}))
		assert.Equal(t, []int64{100, 100}, s.used())
	})
}

func remainingCountsDown(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(4, time.Minute), func(t *testing.T, minute limiter.Rule) {
		s := newFixture(t, store, minute)
		for i, want := range []int64{3, 2, 1, 0, 0, 0} {
			decision := s.check()
			assert.Equal(t, want, decision.Binding().Remaining)
			assert.Equal(t, i < 4, decision.Allowed)
		}
	})
}

func oversizedCostChargesNothing(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(20, time.Minute), func(t *testing.T, minute limiter.Rule) {
		s := newFixture(t, store, quota(1000, limiter.Day), minute)
		decision := s.spend(21)
		assert.Equal(t, limiter.CostExceedsLimit, decision.Reason)
		assert.Equal(t, minute.Name, decision.Binding().Rule.Name)
		assert.Zero(t, decision.RetryAfter)
		assert.Equal(t, []int64{0, 0}, s.used())
		assert.True(t, s.spend(20).Allowed)
	})
}

func zeroLimitBlocks(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(0, time.Minute), func(t *testing.T, blocked limiter.Rule) {
		if blocked.Algorithm == limiter.TokenBucket {
			blocked.Burst = 5
		}
		s := newFixture(t, store, blocked)
		assert.Equal(t, limiter.CostExceedsLimit, s.spend(1).Reason)
		assert.Equal(t, limiter.CostExceedsLimit, s.spend(0).Reason)
		assert.Equal(t, limiter.CostExceedsLimit, s.checkFreeRoute().Reason)
	})
}

func zeroAmountIsRefusedOnlyWhenUsedUp(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(10, time.Minute), func(t *testing.T, tokens limiter.Rule) {
		tokens.Counts = "tokens"
		s := newFixture(t, store, tokens)
		assert.Equal(t, 20, s.countAllowed(20))
		s.request.Units = map[string]int64{"tokens": 10}
		assert.True(t, s.check().Allowed)
		s.request.Units = nil
		assert.Equal(t, limiter.RateLimited, s.check().Reason)
	})
}

func freeRoutePassesAUsedUpRule(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(5, time.Minute), func(t *testing.T, minute limiter.Rule) {
		shadow, requests := quota(5, limiter.Day), rule(3, time.Hour)
		shadow.Shadow, requests.Counts = true, limiter.CountsRequests
		s := newFixture(t, store, minute, quota(5, limiter.Month), shadow, requests)
		require.True(t, s.spend(5).Allowed)

		// This refusal is cached, and has the same amounts as a free check.
		assert.False(t, s.spend(0).Allowed, "a cost of 0 that the caller gives")

		for _, reserve := range []bool{true, false} {
			s.request.Reserve = reserve
			free := s.checkFreeRoute()
			assert.True(t, free.Allowed)
			assert.Zero(t, free.Delay)
			assert.Nil(t, free.WouldRefuse)
			assert.Zero(t, free.Rules[0].Remaining)
		}
		assert.Equal(t, requests.Name, s.checkFreeRoute().Binding().Rule.Name, "a free check is still a request")
		assert.Equal(t, []int64{5, 5, 5, 3}, s.used())
	})
}

func peekChargesNothing(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(1, time.Minute), func(t *testing.T, minute limiter.Rule) {
		s := newFixture(t, store, minute)
		s.request.Peek = true
		assert.Equal(t, 3, s.countAllowed(3))
		assert.EqualValues(t, 1, s.check().Binding().Remaining)
		s.request.Peek = false
		assert.Equal(t, 1, s.countAllowed(3))
		s.request.Peek = true
		assert.Equal(t, limiter.RateLimited, s.check().Reason)
	})
}

func bucketsRefillExactly(t *testing.T, store limiter.Store) {
	for _, interval := range []time.Duration{3 * time.Second, 7 * time.Second, 49 * time.Second} {
		buckets := []limiter.Algorithm{limiter.TokenBucket, limiter.LeakyBucket}
		forEachAlgorithm(t, buckets, rule(1, interval), func(t *testing.T, bucket limiter.Rule) {
			s := newFixture(t, store, bucket)
			for i := range 1000 {
				require.True(t, s.check().Allowed, "check %d", i)
				s.clock.Advance(interval)
			}
			s.clock.Advance(-time.Millisecond)
			assert.Equal(t, time.Millisecond, s.check().RetryAfter)
		})
	}
}

func largestLimitReadsBack(t *testing.T, store limiter.Store) {
	algorithms := []limiter.Algorithm{limiter.FixedWindow, limiter.SlidingWindow, limiter.TokenBucket}
	forEachAlgorithm(t, algorithms, rule(1e12, limiter.MaxWindow), func(t *testing.T, huge limiter.Rule) {
		s := newFixture(t, store, huge)
		standing := s.check().Binding()
		assert.EqualValues(t, 1_000_000_000_000, standing.Limit)
		assert.EqualValues(t, 999_999_999_999, standing.Remaining)
		assert.False(t, s.spend(1_000_000_000_000).Allowed)
		assert.True(t, s.spend(999_999_999_999).Allowed)
		assert.Equal(t, []int64{1_000_000_000_000}, s.used())
	})
}

func leakyBucketDelays(t *testing.T, store limiter.Store) {
	leaky := rule(10, time.Second)
	leaky.Algorithm, leaky.MaxDelay = limiter.LeakyBucket, 250*time.Millisecond
	s := newFixture(t, store, leaky, quota(100, limiter.Day))
	for _, want := range []time.Duration{0, 100 * time.Millisecond, 200 * time.Millisecond} {
		decision := s.check()
		assert.True(t, decision.Allowed)
		assert.Equal(t, want, decision.Delay)
	}
	refusal := s.check()
	assert.Equal(t, 50*time.Millisecond, refusal.RetryAfter)
	assert.Zero(t, refusal.Delay)
	assert.Equal(t, []int64{3, 3}, s.used())

	s.clock.Advance(refusal.RetryAfter)
	assert.Equal(t, 250*time.Millisecond, s.check().Delay)
}

func steadyClientGetsItsLimit(t *testing.T, store limiter.Store) {
	for _, limit := range []int64{1, 2, 60} {
		forEachAlgorithm(t, rateAlgorithms, rule(limit, time.Minute), func(t *testing.T, minute limiter.Rule) {
			s := newFixture(t, store, minute)
			for i := range 3 * limit {
				require.True(t, s.check().Allowed, "check %d at %d a minute", i, limit)
				s.clock.Advance(time.Minute / time.Duration(limit))
			}
		})
	}
}

func fullLogDrains(t *testing.T, store limiter.Store) {
	log := rule(1000, time.Minute)
	log.Algorithm = limiter.SlidingLog
	s := newFixture(t, store, log)
	for range 1000 {
		require.True(t, s.check().Allowed)
		s.clock.Advance(time.Millisecond)
	}
	assert.Equal(t, 59*time.Second+699*time.Millisecond, s.spend(700).RetryAfter)
	s.clock.Advance(59*time.Second + 699*time.Millisecond)
	assert.Equal(t, []int64{300}, s.used())
}

func bindingRule(t *testing.T, store limiter.Store) {
	minute := rule(2, time.Minute)
	minute.Algorithm = limiter.FixedWindow
	s := newFixture(t, store, quota(4, limiter.Month), minute)
	s.clock.Advance(45 * time.Second)
	assert.Equal(t, minute.Name, s.check().Binding().Rule.Name, "the smallest share left")
	s.check()

	third := s.check()
	assert.Equal(t, limiter.RateLimited, third.Reason)
	assert.Equal(t, 15*time.Second, third.RetryAfter)
	assert.Equal(t, 15*time.Second, third.Binding().ResetAfter)

	s.clock.Advance(third.RetryAfter)
	assert.Equal(t, 2, s.countAllowed(2))
	bothUsedUp := s.check()
	assert.Equal(t, limiter.QuotaExceeded, bothUsedUp.Reason)
	assert.Equal(t, "month", bothUsedUp.Binding().Rule.Name)
}
