package storetest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

// MonthlyMeter is a meter with the months of a calendar.
type MonthlyMeter struct{ limiter.Calendar }

// MeterPeriod implements [limiter.Meter].
func (m MonthlyMeter) MeterPeriod(t time.Time) (start, end time.Time) {
	return m.Bounds(limiter.Month, t)
}

var monthQuota = limiter.MeteredQuota{Rule: "month", Per: limiter.PerAccount}

func newMeteredFixture(t *testing.T, store limiter.Store, rules ...limiter.Rule) *fixture {
	t.Helper()
	s := newFixture(t, store, rules...)
	s.request.Meter = MonthlyMeter{}
	return s
}

// readMeter returns the subject's periods, oldest first.
func (s *fixture) readMeter() []limiter.MeterReading {
	s.t.Helper()
	require.NoError(s.t, s.limiter.FlushDue(s.t.Context()))
	readings, err := s.limiter.ReadMeters(s.t.Context(), []string{"has no meter", s.request.Account})
	require.NoError(s.t, err)
	require.Empty(s.t, readings[0])
	slices.SortFunc(readings[1], func(a, b limiter.MeterReading) int { return a.Start.Compare(b.Start) })
	return readings[1]
}

func meterTotalsWhatIsAllowed(t *testing.T, store limiter.Store) {
	images := limiter.Rule{Name: "Images", Limit: 9, Period: limiter.Month, Per: limiter.PerKey, Routes: []string{"/images"}, Counts: "requests"}
	tokens := limiter.Rule{Name: "tokens", Limit: 1000, Window: time.Minute, Counts: "tokens"}
	s := newMeteredFixture(t, store, quota(10, limiter.Month), quota(100, limiter.Day), images, tokens)
	firstUse := s.clock.Now()
	s.check()
	s.clock.Advance(time.Hour)
	s.request.Route, s.request.Units = "/images", map[string]int64{"tokens": 70, "unnamed": 5}
	s.spend(2)
	s.request.Key, s.request.IdempotencyKey = "other", "order"
	assert.False(t, s.spend(4).Unconfirmed)
	assert.Empty(t, s.spend(4).Metered, "a repeat")
	s.request.IdempotencyKey = ""
	require.False(t, s.spend(4).Allowed)
	s.request.Peek = true
	require.True(t, s.check().Allowed)

	start, end := limiter.Calendar{}.Bounds(limiter.Month, firstUse)
	assert.Equal(t, []limiter.MeterReading{{
		Start: start.Local(), End: end.Local(), FirstUse: firstUse.Local(), Allowed: 3, Cost: 7, Units: map[string]int64{"tokens": 140},
		Quotas: map[limiter.MeteredQuota]int64{monthQuota: 7, {Rule: "images", Per: limiter.PerKey}: 2},
	}}, s.readMeter())
}

func meterTakesALateRefundInItsPeriod(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, quota(1000, limiter.Month))
	s.clock.Set("2027-01-31T23:59:59Z")
	over, under := s.reserve(100), s.reserve(10)
	s.clock.Advance(time.Second)
	for range 2 {
		s.settle(over, 40)
		s.settle(under, 13)
	}
	periods := s.readMeter()
	require.Len(t, periods, 2)
	assert.Equal(t, []int64{2, 50, 50}, []int64{periods[0].Allowed, periods[0].Cost, periods[0].Quotas[monthQuota]})
	assert.Equal(t, []int64{0, 3, 3}, []int64{periods[1].Allowed, periods[1].Cost, periods[1].Quotas[monthQuota]})
	assert.Equal(t, []int64{1, 1}, []int64{periods[0].Corrections, periods[1].Corrections})
}

func settingACounterMovesOnlyItsQuotasTotal(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, quota(1000, limiter.Month))
	s.spend(30)
	for _, used := range []int64{500, 0, 7} {
		require.NoError(t, s.limiter.Set(t.Context(), s.request, "month", used))
		period := s.readMeter()[0]
		assert.Equal(t, []int64{1, 30, used}, []int64{period.Allowed, period.Cost, period.Quotas[monthQuota]})
	}
}

func meterAddsACheckThatNeedsNoStoreLater(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, limiter.Rule{Name: "month", Limit: 10, Period: limiter.Month, Routes: []string{"/covered"}})
	assert.True(t, s.spend(2).Unconfirmed)
	assert.True(t, s.spend(3).Unconfirmed)
	period := s.readMeter()[0]
	assert.Equal(t, []int64{2, 2, 5}, []int64{period.Allowed, period.Unconfirmed, period.Cost})
}

func meterOutgrowsACounter(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, limiter.Rule{Name: "month", Limit: 1000, Period: limiter.Month, Counts: "requests"})
	countConcurrently(300, func() bool { return s.spend(limiter.MaxAmount - 1).Allowed })
	assert.EqualValues(t, 300*(limiter.MaxAmount-1), s.readMeter()[0].Cost)
}

func meterDropsOldPeriods(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, quota(10, limiter.Month))
	for range 6 {
		s.check()
		s.clock.Advance(31 * 24 * time.Hour)
	}
	periods := s.readMeter()
	require.Len(t, periods, 4)
	assert.Equal(t, time.March, periods[0].Start.UTC().Month())
}

func meterTakesARefundNowIfItsPeriodIsFinal(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, quota(1000, limiter.Month))
	s.clock.Set("2027-01-31T23:00:00Z")
	s.request.TTL = limiter.MaxTTL
	reservation := s.reserve(100)
	for range 4 {
		s.clock.Advance(23 * time.Hour)
		_, err := s.limiter.Extend(t.Context(), reservation, limiter.MaxTTL)
		require.NoError(t, err)
	}
	s.settle(reservation, 40)
	periods := s.readMeter()
	require.Len(t, periods, 2)
	assert.Equal(t, []int64{100, -60}, []int64{periods[0].Cost, periods[1].Cost})
}
