package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func changedLimitKeepsSpending(t *testing.T, store limiter.Store) {
	eachAlgorithm(t, counting, rule(50, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newScene(t, store, hour)
		limitTo := func(limit int64) {
			hour.Limit = limit
			s.use(hour)
		}
		assert.Equal(t, 8, s.passes(8))
		limitTo(10)
		assert.Equal(t, 2, s.passes(5))

		limitTo(5)
		refusal := s.check()
		assert.Equal(t, limiter.RateLimited, refusal.Reason)
		assert.Zero(t, refusal.Binding().Remaining)

		limitTo(13)
		assert.Equal(t, 3, s.passes(5))
		assert.Equal(t, []int64{13}, s.used())
	})
}

func newPlanKeepsSpending(t *testing.T, store limiter.Store) {
	s := newScene(t, store, quota(5, limiter.Day))
	assert.Equal(t, 5, s.passes(30))

	s.use(rule(100, time.Second)) // a plan without the quota does not erase it
	assert.Equal(t, 3, s.passes(3))

	larger := quota(12, limiter.Day)
	larger.Name = "DAY"
	s.use(larger)
	assert.Equal(t, 7, s.passes(30))
}

func counterCanBeSet(t *testing.T, store limiter.Store) {
	eachAlgorithm(t, counting, rule(10, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newScene(t, store, hour, quota(100, limiter.Month))
		set := func(used int64) {
			require.NoError(t, s.limiter.Set(t.Context(), s.request, hour.Name, used))
		}
		set(7)
		assert.Equal(t, 3, s.passes(5))
		set(0)
		assert.Equal(t, 10, s.passes(12))
		set(25)
		assert.Equal(t, []int64{25, 13}, s.used())
	})
}
