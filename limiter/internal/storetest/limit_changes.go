package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

// scheduleLimit tells the plan that a rule will have another limit after the given time.
func (s *fixture) scheduleLimit(rule string, after time.Duration, limit int64) {
	s.t.Helper()
	plan, err := s.request.Plan.WithLimitChanges(limiter.LimitChange{Rule: rule, At: s.clock.Now().Add(after), Limit: limit})
	require.NoError(s.t, err)
	s.request.Plan = plan
}

func refusalEndsWithATemporaryLimit(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(10, time.Hour), func(t *testing.T, hourly limiter.Rule) {
		blocked := hourly
		blocked.Limit = 0
		s := newFixture(t, store, blocked)
		s.scheduleLimit(hourly.Name, 90*time.Minute, 10)
		refusal := s.check()
		assert.Equal(t, limiter.RateLimited, refusal.Reason)
		assert.Equal(t, 90*time.Minute, refusal.RetryAfter)
		assert.Equal(t, 90*time.Minute, refusal.Binding().ResetAfter)
		assert.Equal(t, limiter.CostExceedsLimit, s.spend(11).Reason, "the cost exceeds the next limit too")
	})
}

func retryAfterAChangeIncludesUsage(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(10, time.Hour), func(t *testing.T, hourly limiter.Rule) {
		for _, test := range []struct{ spent, temporaryLimit int64 }{{10, 0}, {10, 5}, {5, 0}, {5, 5}} {
			s, temporary := newFixture(t, store, hourly), hourly
			require.True(t, s.spend(test.spent).Allowed)
			const cost = 5
			final := s.decide(limiter.Request{Plan: s.request.Plan, Subject: s.request.Subject, Cost: new(int64(cost)), Peek: true})

			temporary.Limit = test.temporaryLimit
			s.usePlan(temporary)
			s.scheduleLimit(hourly.Name, time.Minute, hourly.Limit)
			for range 2 { // With a remote store, the second refusal comes from the cache.
				assert.Equal(t, max(final.RetryAfter, time.Minute), s.spend(cost).RetryAfter, "%+v", test)
			}
		}
	})
}

func retryAfterAChangeSatisfiesEveryRule(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, rule(0, time.Hour), quota(20, limiter.Day))
	hourly := s.request.Plan.Rules()[0].Name
	require.NoError(t, s.limiter.Set(t.Context(), s.request, "day", 15))
	s.scheduleLimit(hourly, 3*time.Hour, 10)
	s.scheduleLimit(hourly, time.Hour, 2)
	assert.Equal(t, time.Hour, s.spend(2).RetryAfter)
	assert.Equal(t, 3*time.Hour, s.spend(3).RetryAfter)

	s.scheduleLimit("day", 2*time.Hour, 10)
	assert.Equal(t, time.Hour, s.spend(2).RetryAfter)
	assert.Equal(t, 12*time.Hour, s.spend(3).RetryAfter, "by then the day's limit is below what is spent")

	_, err := s.request.Plan.WithLimitChanges(limiter.LimitChange{Rule: "unknown"})
	require.ErrorContains(t, err, "changes[0].rule")
	_, err = s.request.Plan.WithLimitChanges(limiter.LimitChange{Rule: "day", Limit: -1})
	require.ErrorContains(t, err, "changes[0].limit")
}
