package storetest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// checkpointFixture is a fixture that records every checkpoint.
type checkpointFixture struct {
	*fixture
	checkpoints []limiter.Checkpoint
}

func newCheckpointFixture(t *testing.T, store limiter.Store, rules ...limiter.Rule) *checkpointFixture {
	t.Helper()
	s := &checkpointFixture{fixture: newFixture(t, store, rules...)}
	s.limiter = limiter.New(store, limiter.WithClock(s.clock.Now), limiter.WithCheckpoints(func(c limiter.Checkpoint) { s.checkpoints = append(s.checkpoints, c) }))
	return s
}

// loseCounters simulates data loss by moving the fixture to an account that the store has never seen.
func (s *checkpointFixture) loseCounters() {
	s.request.Account += "'"
	for i := range s.checkpoints {
		s.checkpoints[i].Account = s.request.Account
	}
}

func (s *checkpointFixture) restore() {
	s.t.Helper()
	require.NoError(s.t, s.limiter.Restore(s.t.Context(), s.checkpoints))
}

func quotasAreRestoredFromCheckpoints(t *testing.T, store limiter.Store) {
	perKey, perUser := quota(100, limiter.Month), limiter.Rule{Name: "user", Limit: 100, Period: limiter.Day, Per: limiter.PerUser}
	perKey.Per = limiter.PerKey
	s := newCheckpointFixture(t, store, quota(100, limiter.Day), perKey, perUser, rule(100, time.Hour))
	s.countAllowed(7)
	s.restore()
	assert.Equal(t, []int64{7, 7, 7, 7}, s.used(), "nothing was lost")

	s.loseCounters()
	s.restore()
	s.check()
	s.restore()
	assert.Equal(t, []int64{8, 8, 1, 1}, s.used())

	s.loseCounters()
	s.clock.Advance(24 * time.Hour)
	s.restore()
	assert.Equal(t, []int64{0, 8, 0, 0}, s.used(), "yesterday's usage is not restored")
}

func checkpointsKeepResetsAndRefunds(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store, quota(100, limiter.Day))
	s.spend(90)
	require.NoError(t, s.limiter.Set(t.Context(), s.request, "day", 5))
	s.request.Reserve = true
	_, err := s.limiter.Settle(t.Context(), s.spend(50).Reservation, limiter.Final{Cost: new(int64(10))})
	require.NoError(t, err)
	for range 2 { // The second round restores them in reverse order.
		s.restore()
		assert.Equal(t, []int64{15}, s.used())
		s.loseCounters()
		slices.Reverse(s.checkpoints)
	}
}

func checkpointKeepsTheRunningPeriod(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store, quota(100, limiter.Day))
	s.spend(100)
	s.request.Calendar.Location = time.FixedZone("", 6*60*60)
	s.loseCounters()
	s.check()
	s.restore()
	assert.Equal(t, 12*time.Hour, s.check().RetryAfter)
	require.ErrorContains(t, s.limiter.Restore(t.Context(), []limiter.Checkpoint{{}}), "checkpoint: needs")
}

// The checkpoint of a period that was abandoned early is restored until that period would have ended.
func checkpointsFollowANewCalendar(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store, quota(100, limiter.Month))
	survivesInEitherOrder := func(used int64, left time.Duration) {
		t.Helper()
		for range 3 {
			s.restore()
			assert.Equal(t, []int64{used}, s.used())
			assert.Equal(t, left, s.spend(100).RetryAfter)
			s.loseCounters()
			slices.Reverse(s.checkpoints)
		}
		s.restore()
	}
	s.spend(90)
	s.checkpoints = nil // The reset's checkpoint replaces this one.
	require.NoError(t, s.limiter.Set(t.Context(), s.request, "month", 0))
	s.request.Calendar.Anchor = testenv.Time("2026-06-10T12:00:00Z")
	s.spend(5)
	survivesInEitherOrder(5, 9*24*time.Hour)

	s.clock.Set("2027-01-10T12:00:00Z")
	s.spend(3)
	survivesInEitherOrder(3, 31*24*time.Hour)
}
