package storetest

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func (s *fixture) reserve(cost int64) *limiter.Reservation {
	s.t.Helper()
	s.request.Reserve = true
	decision := s.spend(cost)
	s.request.Reserve = false
	require.True(s.t, decision.Allowed)
	return decision.Reservation
}

func (s *fixture) settle(reservation *limiter.Reservation, cost int64) limiter.Settlement {
	s.t.Helper()
	settlement, err := s.limiter.Settle(s.t.Context(), reservation, limiter.Final{Cost: &cost})
	require.NoError(s.t, err)
	return settlement
}

// countConcurrently makes concurrent calls, and returns how many returned true.
func countConcurrently(calls int, call func() bool) int {
	var count atomic.Int64
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			if call() {
				count.Add(1)
			}
		})
	}
	callers.Wait()
	return int(count.Load())
}

func settlingActsOnce(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(100, time.Hour), func(t *testing.T, hour limiter.Rule) {
		requests := rule(100, time.Minute)
		requests.Counts = limiter.CountsRequests
		s := newFixture(t, store, hour, quota(100, limiter.Month), requests)
		reservation := s.reserve(60)
		s.spend(30)
		assert.Equal(t, 1, countConcurrently(50, func() bool {
			settlement, err := s.limiter.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(10))})
			return assert.NoError(t, err) && !settlement.Replayed
		}))
		assert.Equal(t, []int64{40, 40, 2}, s.used())
	})
}

func excessIsChargedPastTheLimit(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(100, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newFixture(t, store, hour)
		s.settle(s.reserve(10), 250)
		assert.Equal(t, []int64{250}, s.used())
		assert.False(t, s.spend(0).Allowed)
	})
}

func refundStaysInItsWindow(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(100, time.Minute), func(t *testing.T, minute limiter.Rule) {
		s := newFixture(t, store, minute, quota(1000, limiter.Month))
		s.clock.Set("2027-01-31T23:59:00Z")
		reservation := s.reserve(100)
		s.clock.Advance(2 * time.Minute)
		require.True(t, s.spend(70).Allowed)
		s.settle(reservation, 0)
		assert.Equal(t, []int64{70, 70}, s.used())
	})
}

func refundStopsAtZero(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, burstAlgorithms, rule(10, time.Hour), func(t *testing.T, hour limiter.Rule) {
		s := newFixture(t, store, hour)
		reservation := s.reserve(8)
		require.NoError(t, s.limiter.Set(t.Context(), s.request, hour.Name, 2))
		s.settle(reservation, 0)
		assert.Equal(t, 10, s.countAllowed(20))
	})
}

func settlingEndsAnHourAfterExpiry(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(100, limiter.Month))
	early, late := s.reserve(10), s.reserve(20)
	s.clock.Advance(limiter.DefaultTTL + time.Hour - time.Millisecond)
	assert.False(t, s.settle(early, 1).Replayed)

	s.clock.Advance(time.Millisecond)
	for _, reservation := range []*limiter.Reservation{early, late} {
		_, err := s.limiter.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(0))})
		require.ErrorIs(t, err, limiter.ErrExpired)
	}
	assert.Equal(t, []int64{21}, s.used())
}

func settlingFollowsAChangedPlan(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(100, limiter.Month), slots(1))
	reservation := s.reserve(50)
	s.usePlan(rule(100, time.Hour), slots(5), quota(200, limiter.Month))
	reservation.Plan = s.request.Plan
	s.settle(reservation, 70)
	assert.Equal(t, []int64{0, 0, 70}, s.used(), "the new rule was never charged")
}

func repeatIsChargedOnce(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(2, limiter.Month))
	s.request.IdempotencyKey = "order-1"
	assert.Equal(t, 1, countConcurrently(50, func() bool {
		decision, err := s.limiter.Check(t.Context(), s.request)
		return assert.NoError(t, err) && assert.True(t, decision.Allowed) && !decision.Replayed
	}))

	s.request.User = "another"
	assert.False(t, s.check().Replayed, "the key belongs to its subject")
	s.request.IdempotencyKey = "order-2"
	assert.Zero(t, s.countAllowed(2), "a refusal is not remembered")

	s.request.IdempotencyKey = "order-1"
	s.clock.Advance(5*time.Minute - time.Millisecond)
	assert.True(t, s.check().Replayed, "even with the limit used up")
	s.clock.Advance(time.Millisecond)
	assert.False(t, s.check().Allowed)
}

func repeatMustBeTheSameCheck(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(10, limiter.Month))
	s.request.IdempotencyKey, s.request.Route = "order-1", "POST /links"
	require.True(t, s.check().Allowed)
	s.request.Route = "post /links/"
	assert.True(t, s.check().Replayed)

	for name, change := range map[string]func(*limiter.Request){
		"route":     func(r *limiter.Request) { r.Route = "POST /other" },
		"cost":      func(r *limiter.Request) { r.Cost = new(int64(2)) },
		"huge cost": func(r *limiter.Request) { r.Cost = new(int64(11)) },
		"units":     func(r *limiter.Request) { r.Units = map[string]int64{"tokens": 1} },
	} {
		request := s.request
		change(&request)
		_, err := s.limiter.Check(t.Context(), request)
		require.ErrorContains(t, err, "idempotency_key: was used", name)
	}
	assert.Equal(t, []int64{1}, s.used())
}
