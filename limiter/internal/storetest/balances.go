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

// prepay makes the fixture's plan prepaid, at a millionth for each token.
func (s *fixture) prepay() {
	s.t.Helper()
	s.usePrices(limiter.Price{PerMillion: units{"tokens": dollar}})
	var err error
	s.request.Plan, err = s.request.Plan.Prepaid()
	require.NoError(s.t, err)
}

func (s *fixture) setBalance(balance limiter.Balance) {
	s.t.Helper()
	balance.Account = s.request.Account
	require.NoError(s.t, s.limiter.SetBalances(s.t.Context(), []limiter.Balance{balance}))
}

// left returns the balance, which must be set.
func (s *fixture) left() int64 {
	s.t.Helper()
	balances, errs := s.limiter.ReadBalances(s.t.Context(), []string{"has no balance", s.request.Account})
	require.Equal(s.t, []error{nil, nil}, errs)
	require.Nil(s.t, balances[0])
	require.NotNil(s.t, balances[1])
	return balances[1].Granted - balances[1].Spent()
}

func (s *fixture) useTokens(tokens int64) *limiter.Decision {
	s.t.Helper()
	return s.use(units{"tokens": tokens})
}

func balanceAllowsExactlyWhatItHolds(t *testing.T, store limiter.Store) {
	s := newFixture(t, store)
	s.prepay()
	s.setBalance(limiter.Balance{Granted: 1005, Version: 1})
	var allowed atomic.Int64
	var callers sync.WaitGroup
	for range 150 {
		callers.Go(func() {
			if s.useTokens(10).Allowed {
				allowed.Add(1)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 100, allowed.Load())

	refused := s.useTokens(6)
	assert.Equal(t, limiter.BalanceExhausted, refused.Reason)
	assert.False(t, refused.BalanceNotSet)
	assert.Zero(t, refused.RetryAfter)
	standing := refused.Binding()
	assert.Equal(t, limiter.BalanceRule, standing.Rule.Name)
	assert.Equal(t, []int64{1005, 1000, 5}, []int64{standing.Limit, standing.Used, standing.Remaining})

	assert.True(t, s.useTokens(0).Allowed)
	assert.Zero(t, s.useTokens(5).Binding().Remaining)
	assert.False(t, s.useTokens(0).Allowed, "even a free check is refused at zero")

	s.clock.Advance(5 * 366 * 24 * time.Hour)
	assert.False(t, s.useTokens(1).Allowed, "it never resets")
	other := limiter.New(store, limiter.WithClock(s.clock.Now))
	require.NoError(t, other.SetBalances(t.Context(), []limiter.Balance{{Account: s.request.Account, Granted: 1006, Version: 2}}))
	assert.True(t, s.useTokens(1).Allowed, "another limiter's credit applies at once")
}

func balanceIsDrawnWithTheRules(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, rule(2, time.Hour))
	s.prepay()
	s.setBalance(limiter.Balance{Granted: 100, Version: 1})
	assert.False(t, s.useTokens(101).Allowed)
	assert.Equal(t, []int64{0}, s.used())

	s.request.IdempotencyKey = "once"
	s.useTokens(60)
	assert.True(t, s.useTokens(60).Replayed, "a repeat needs no balance")
	s.request.IdempotencyKey, s.request.Peek = "", true
	assert.True(t, s.useTokens(40).Allowed)
	s.request.Peek = false
	s.useTokens(10)
	assert.Equal(t, limiter.RateLimited, s.useTokens(10).Reason)
	assert.Equal(t, limiter.BalanceExhausted, s.useTokens(31).Reason, "waiting for the rule would not help")
	assert.EqualValues(t, 30, s.left())
	assert.EqualValues(t, 70, s.readMeter()[0].Drawn)
}

func onlyASettlementOverdrawsABalance(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store)
	s.prepay()
	s.setBalance(limiter.Balance{Granted: 100, Version: 1})
	s.request.Reserve = true
	first, second := s.useTokens(50).Reservation, s.useTokens(50).Reservation
	s.settleUnits(first, units{"tokens": 20})
	assert.EqualValues(t, 30, s.left())

	s.usePlan()
	second.Plan = s.request.Plan
	s.settleUnits(second, units{"tokens": 200})
	assert.True(t, s.settleUnits(second, units{"tokens": 0}).Replayed)
	assert.EqualValues(t, -120, s.left(), "what was drawn is corrected on any plan")
	assert.True(t, s.useTokens(5).Allowed)
	assert.EqualValues(t, 220, s.readMeter()[0].Drawn)

	s.prepay()
	standing := s.useTokens(0).Binding()
	assert.True(t, standing.Refuses)
	assert.Equal(t, []int64{100, 220, 0}, []int64{standing.Limit, standing.Used, standing.Remaining})
}

func balanceTakesTheLatestCredits(t *testing.T, store limiter.Store) {
	s := newFixture(t, store)
	s.prepay()
	s.setBalance(limiter.Balance{Granted: 100, Version: 1})
	s.useTokens(30)
	s.setBalance(limiter.Balance{Granted: -10, Version: 3})
	s.setBalance(limiter.Balance{Granted: 500, Version: 2, Charged: 10})
	assert.EqualValues(t, -40, s.left())
	s.setBalance(limiter.Balance{Granted: 100, Version: 4, Charged: 50, Refunded: 5})
	assert.EqualValues(t, 55, s.left())
}

func lostBalanceAllowsNothing(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store)
	s.prepay()
	assert.True(t, s.useTokens(0).BalanceNotSet)
	s.setBalance(limiter.Balance{Granted: 100, Version: 1})
	s.request.Reserve = true
	s.settleUnits(s.useTokens(80).Reservation, units{"tokens": 70})
	assert.True(t, s.checkpoints[0].RunsOut)
	s.checkpoints = nil
	s.useTokens(31)
	require.Len(t, s.checkpoints, 1, "a refusal reports the balance too")
	assert.False(t, s.checkpoints[0].RunsOut, "or else every refusal would hasten a save")

	s.loseCounters()
	s.restore()
	assert.True(t, s.useTokens(1).BalanceNotSet, "a checkpoint alone sets no balance")
	s.setBalance(limiter.Balance{Granted: 100, Version: 1, Charged: 5})
	s.restore()
	assert.EqualValues(t, 30, s.left())

	s.request.Account += "'"
	s.usePlan()
	s.usePrices(limiter.Price{Each: 1})
	reservation := s.check().Reservation
	reservation.Pricing.Prepaid = true // This stands for a balance that was evicted since.
	_, err := s.limiter.Settle(t.Context(), reservation, limiter.Final{})
	require.ErrorIs(t, err, limiter.ErrBalanceNotSet)
	s.setBalance(limiter.Balance{Granted: 100, Version: 1})
	assert.False(t, s.settleUnits(reservation, nil).Replayed)
}

func balanceNeverSaturates(t *testing.T, store limiter.Store) {
	s := newFixture(t, store)
	s.prepay()
	s.setBalance(limiter.Balance{Granted: limiter.MaxGranted, Version: 1, Charged: 1 << 50, Refunded: 1<<50 - 1})
	allowed := 0
	for s.useTokens(limiter.MaxAmount).Allowed {
		allowed++
	}
	assert.Equal(t, 140, allowed)
	assert.EqualValues(t, limiter.MaxGranted-1-140*limiter.MaxAmount, s.left())
	require.Error(t, s.limiter.SetBalances(t.Context(), []limiter.Balance{{Account: "a", Granted: limiter.MaxGranted + 1, Version: 1}}))
}

func balanceIsReadWithItsMeter(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store)
	s.prepay()
	s.setBalance(limiter.Balance{Granted: dollar, Version: 1})
	s.useTokens(1)
	var callers sync.WaitGroup
	defer callers.Wait()
	for range 100 {
		callers.Go(func() { s.useTokens(7) })
		callers.Go(func() {
			meters, balances, err := s.limiter.ReadMetersAndBalances(t.Context(), []string{s.request.Account})
			if assert.NoError(t, err) {
				assert.Equal(t, balances[0].Spent(), meters[0][0].Drawn)
			}
		})
	}
}
