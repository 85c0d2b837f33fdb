package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func changedLimitKeepsSpending(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(50, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newFixture(t, store, hour)
		limitTo := func(limit int64) {
			hour.Limit = limit
			s.usePlan(hour)
		}
		assert.Equal(t, 8, s.countAllowed(8))
		limitTo(10)
		assert.Equal(t, 2, s.countAllowed(5))

		limitTo(5)
		refusal := s.check()
		assert.Equal(t, limiter.RateLimited, refusal.Reason)
		assert.Zero(t, refusal.Binding().Remaining)

		limitTo(13)
		assert.Equal(t, 3, s.countAllowed(5))
		assert.Equal(t, []int64{13}, s.used())
	})
}

func newPlanKeepsSpending(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(5, limiter.Day))
	assert.Equal(t, 5, s.countAllowed(30))

	s.usePlan(rule(100, time.Second)) // A plan without the quota does not erase its usage.
	assert.Equal(t, 3, s.countAllowed(3))

	larger := quota(12, limiter.Day)
	larger.Name = "DAY"
	s.usePlan(larger)
	assert.Equal(t, 7, s.countAllowed(30))
}

func counterCanBeSet(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(10, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newFixture(t, store, hour, quota(100, limiter.Month))
		set := func(used int64) {
			require.NoError(t, s.limiter.Set(t.Context(), s.request, hour.Name, used))
		}
		set(7)
		assert.Equal(t, 3, s.countAllowed(5))
		set(0)
		assert.Equal(t, 10, s.countAllowed(12))
		set(25)
		assert.Equal(t, []int64{25, 13}, s.used())
	})
}
