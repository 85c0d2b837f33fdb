package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func slotsAreCappedAndFreed(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, slots(3))
	first := s.spend(50).Reservation
	assert.Equal(t, 2, s.countAllowed(5), "a slot for each request, whatever it costs")
	refusal := s.check()
	assert.Equal(t, limiter.RateLimited, refusal.Reason)
	assert.Equal(t, time.Second, refusal.RetryAfter)
	assert.Nil(t, refusal.Reservation)

	_, err := limiter.New(store, limiter.WithClock(s.clock.Now)).Settle(t.Context(), first, limiter.Final{})
	require.NoError(t, err)
	assert.Equal(t, 1, s.countAllowed(3), "a slot freed elsewhere shows at once")

	s.clock.Advance(limiter.DefaultTTL - time.Millisecond)
	assert.Equal(t, []int64{3}, s.used())
	s.clock.Advance(time.Millisecond)
	assert.Equal(t, 3, s.countAllowed(5))
}

func slotsAreTakenWithTheOtherRules(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, slots(2), rule(10, time.Hour))
	require.True(t, s.spend(8).Allowed)
	require.False(t, s.spend(8).Allowed)
	assert.Equal(t, []int64{1, 8}, s.used())
	assert.Equal(t, 1, s.countAllowed(5))
	assert.Equal(t, []int64{2, 9}, s.used())
}

func extendedSlotOutlivesItsTTL(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, slots(1))
	reservation := s.check().Reservation
	extend := func(ttl time.Duration) time.Duration {
		held, err := s.limiter.Extend(t.Context(), reservation, ttl)
		require.NoError(t, err)
		return held
	}
	assert.Equal(t, limiter.DefaultTTL, extend(time.Second), "it never shortens")
	assert.Equal(t, 3*time.Hour, extend(3*time.Hour))

	s.clock.Advance(3*time.Hour - time.Millisecond)
	assert.Zero(t, s.countAllowed(1))
	s.clock.Advance(time.Millisecond)
	assert.Equal(t, 1, s.countAllowed(2))
	_, err := s.limiter.Extend(t.Context(), reservation, time.Hour)
	require.ErrorIs(t, err, limiter.ErrExpired)

	assert.False(t, s.settle(reservation, 1).Replayed)
	assert.True(t, s.settle(reservation, 1).Replayed)
	assert.Equal(t, []int64{1}, s.used(), "a late settlement frees nobody else's slot")
}

func slotsCanBeSkippedOrCleared(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, slots(2))
	assert.Equal(t, 2, s.countAllowed(3))
	s.request.SkipConcurrency = true
	skipped := s.check()
	assert.True(t, skipped.Allowed)
	assert.Nil(t, skipped.Reservation)

	require.ErrorContains(t, s.limiter.Set(t.Context(), s.request, "slots", 1), "used: must be 0")
	require.NoError(t, s.limiter.Set(t.Context(), s.request, "slots", 0))
	assert.Equal(t, []int64{0}, s.used())
}
