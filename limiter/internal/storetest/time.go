package storetest

import (
	"testing"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

func clockStepsBack(t *testing.T, store limiter.Store) {
	for _, step := range []time.Duration{time.Millisecond, 30 * time.Second, 90 * time.Second, 1000 * time.Hour} {
		forEachAlgorithm(t, rateAlgorithms, rule(1, time.Minute), func(t *testing.T, minute limiter.Rule) {
			s := newFixture(t, store, minute)
			require.True(t, s.check().Allowed)
			s.clock.Advance(-step)

			refusal := s.check()
			assert.False(t, refusal.Allowed, "extra allowance after a step of %v", step)
			assert.GreaterOrEqual(t, refusal.RetryAfter, time.Minute, "after a step of %v", step)
			assert.LessOrEqual(t, refusal.RetryAfter, 2*time.Minute, "locked out after a step of %v", step)

			s.clock.Advance(refusal.RetryAfter - time.Millisecond)
			assert.Zero(t, s.countAllowed(1), "after a step of %v", step)
			s.clock.Advance(time.Millisecond)
			assert.Equal(t, 1, s.countAllowed(3), "after a step of %v", step)
		})
	}
}

func monthRollsOver(t *testing.T, store limiter.Store) {
	for first, next := range map[string]string{
		"2027-01-01T00:00:00Z": "2027-02-01T00:00:00Z",
		"2028-02-01T00:00:00Z": "2028-03-01T00:00:00Z",
	} {
		s := newFixture(t, store, quota(5, limiter.Month))
		s.clock.Set(first)
		assert.Equal(t, 5, s.countAllowed(6))
		s.clock.Set(next)
		s.clock.Advance(-time.Second)
		assert.Equal(t, time.Second, s.check().RetryAfter)
		s.clock.Set(next)
		assert.Equal(t, 5, s.countAllowed(6))
	}
}

func daylightSavingDayResetsOnce(t *testing.T, store limiter.Store) {
	for _, day := range []struct {
		zone, start string
		hours       int
	}{
		{"Europe/Berlin", "2027-03-28T00:00:00+01:00", 23},
		{"Europe/Berlin", "2027-10-31T00:00:00+02:00", 25},
		{"America/Santiago", "2026-09-05T00:00:00-04:00", 24}, // This day ends without a midnight.
		{"America/Santiago", "2026-09-06T01:00:00-03:00", 23},
		{"America/Havana", "2026-11-01T00:00:00-04:00", 25}, // This day has two midnights.
	} {
		zone, err := time.LoadLocation(day.zone)
		require.NoError(t, err)
		s := newFixture(t, store, quota(5, limiter.Day))
		s.request.Calendar.Location = zone
		s.clock.Set(day.start)
		allowed := 0
		for range 2 * day.hours {
			allowed += s.countAllowed(2)
			s.clock.Advance(30 * time.Minute)
		}
		assert.Equal(t, 5, allowed, day)
		assert.Equal(t, 5, s.countAllowed(6), day)
	}
}

func newCalendarWaitsForThePeriod(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, quota(5, limiter.Month))
	assert.Equal(t, 3, s.countAllowed(3))
	s.request.Calendar.Anchor = testenv.Time("2026-06-10T00:00:00Z")

	s.clock.Set("2027-01-15T00:00:00Z")
	assert.Equal(t, 2, s.countAllowed(5))
	s.clock.Set("2027-02-01T00:00:00Z")
	assert.Equal(t, 5, s.countAllowed(6))
	assert.Equal(t, 9*24*time.Hour, s.check().RetryAfter)
}

func unspentQuotaTakesANewCalendar(t *testing.T, store limiter.Store) {
	for anchor, left := range map[string]time.Duration{"2026-06-10T12:00:00Z": 9 * 24 * time.Hour, "2026-06-01T11:00:00Z": 31*24*time.Hour - time.Hour} {
		for _, resetFirst := range []bool{true, false} {
			s := newFixture(t, store, quota(5, limiter.Month))
			assert.Equal(t, 3, s.countAllowed(3))
			if !resetFirst {
				s.request.Calendar.Anchor = testenv.Time(anchor)
			}
			require.NoError(t, s.limiter.Set(t.Context(), s.request, "month", 0))
			s.request.Calendar.Anchor = testenv.Time(anchor)

			assert.Equal(t, 5, s.countAllowed(6))
			assert.Equal(t, left, s.check().RetryAfter, anchor)
			s.clock.Advance(left - time.Second)
			assert.Zero(t, s.countAllowed(1), anchor)
			s.clock.Advance(time.Second)
			assert.Equal(t, 5, s.countAllowed(6), anchor)
		}
	}
}
