package storetest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

type units = map[string]int64

const dollar = 1_000_000

func spendCap(limit int64) limiter.Rule {
	return limiter.Rule{Name: "month", Limit: limit, Period: limiter.Month, Counts: limiter.UnitSpend}
}

func (s *fixture) usePrices(prices ...limiter.Price) {
	s.t.Helper()
	var err error
	s.request.Plan, err = s.request.Plan.WithPrices(prices...)
	require.NoError(s.t, err)
}

func (s *fixture) use(amounts units) *limiter.Decision {
	s.t.Helper()
	request := s.request
	request.Units = amounts
	return s.decide(request)
}

func (s *fixture) settleUnits(reservation *limiter.Reservation, amounts units) limiter.Settlement {
	s.t.Helper()
	settlement, err := s.limiter.Settle(s.t.Context(), reservation, limiter.Final{Units: amounts})
	require.NoError(s.t, err)
	return settlement
}

func priceIsRoundedUpOnce(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, spendCap(limiter.MaxAmount))
	s.usePrices(
		limiter.Price{When: limiter.Selector{"model": {"small"}}, Each: 10, PerMillion: units{"in": 150_000, "out": 600_000}},
		limiter.Price{When: limiter.Selector{"model": {"small", "large"}}, PerMillion: units{"in": limiter.MaxAmount}})
	s.forModel("small")
	assert.EqualValues(t, 10+1, s.use(units{"in": 1, "out": 1, "unpriced": 9}).Spend, "0.15 + 0.6")
	assert.EqualValues(t, 10+3, s.use(units{"in": 4, "out": 4}).Spend, "0.6 + 2.4")
	assert.EqualValues(t, 7, s.use(units{"in": 1000, limiter.UnitSpend: 7}).Spend, "a request may bring its own")
	free := s.forModel("other").use(units{"in": 1})
	assert.True(t, free.Priced)
	assert.Zero(t, free.Spend)
	assert.Equal(t, []int64{31}, s.used())
	assert.Equal(t, units{"in": 1006, "out": 5, limiter.UnitSpend: 31}, s.readMeter()[0].Units)

	for _, amount := range []int64{1_000_001, limiter.MaxAmount} {
		s.forModel("large").request.Units = units{"in": amount}
		_, err := s.limiter.Check(t.Context(), s.request)
		require.ErrorContains(t, err, "units: would spend more than 1,000,000")
	}
}

func pathGetsItsHighestPrice(t *testing.T, store limiter.Store) {
	s := newFixture(t, store)
	s.usePrices(limiter.Price{Route: "GET /docs/*"}, limiter.Price{Route: "POST /images", Each: 40}, limiter.Price{Each: 1})
	for route, spend := range map[string]int64{"POST /images": 40, "POST /IMAGES": 40, "POST /images;x": 40, "GET /docs/a": 0, "GET /DOCS/a": 1, "": 1} {
		s.request.Route = route
		assert.Equal(t, spend, s.check().Spend, route)
	}
}

func settlementKeepsItsPrice(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, spendCap(dollar))
	s.usePrices(limiter.Price{Each: 5, PerMillion: units{"in": 3 * dollar, "out": 15 * dollar}})
	s.request.Reserve = true
	estimated := s.use(units{"in": 100, "out": 1000}).Reservation
	corrected := s.use(units{"in": 100}).Reservation
	own := s.use(units{"in": 100, limiter.UnitSpend: 9}).Reservation

	s.usePrices(limiter.Price{Each: dollar})
	estimated.Plan = s.request.Plan
	assert.EqualValues(t, 5+300+150, s.settleUnits(estimated, units{"out": 10}).Spend)
	assert.EqualValues(t, 2, s.settleUnits(corrected, units{"in": 500, limiter.UnitSpend: 2}).Spend)
	assert.EqualValues(t, 9, s.settleUnits(own, units{"in": 500}).Spend)
	assert.Equal(t, []int64{455 + 2 + 9}, s.used())
	assert.Equal(t, units{"in": 1100, "out": 10, limiter.UnitSpend: 466}, s.readMeter()[0].Units)
}

func moneyHasCountersOfItsOwn(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store, quota(100, limiter.Month))
	s.request.Meter = MonthlyMeter{}
	s.spend(30)
	unpriced := s.request.Plan
	s.usePlan(spendCap(dollar))
	s.usePrices(limiter.Price{Each: 7})
	assert.EqualValues(t, 7, s.check().Binding().Used)
	moneyQuota := limiter.MeteredQuota{Rule: "month", Per: limiter.PerAccount, IsMoney: true}
	assert.Equal(t, map[limiter.MeteredQuota]int64{monthQuota: 30, moneyQuota: 7}, s.readMeter()[0].Quotas)

	s.loseCounters()
	s.restore()
	assert.Equal(t, []int64{7}, s.used())
	s.request.Plan = unpriced
	assert.Equal(t, []int64{30}, s.used())
}

func moneyIsMeteredWithoutRules(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store)
	s.usePrices(limiter.Price{Each: 7})
	assert.False(t, s.check().Unconfirmed)
	s.request.Peek = true
	assert.True(t, s.check().Allowed)
	reading := s.readMeter()[0]
	assert.Equal(t, []int64{7, 0}, []int64{reading.Units[limiter.UnitSpend], reading.Unconfirmed})
}
