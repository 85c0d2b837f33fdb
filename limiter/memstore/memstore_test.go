package memstore_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func TestContract(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(*testing.T) limiter.Store { return memstore.New() })
}

func newPlan(tb testing.TB, rules ...limiter.Rule) *limiter.Plan {
	tb.Helper()
	plan, err := limiter.NewPlan("plan", rules)
	require.NoError(tb, err)
	return plan
}

func allowed(t *testing.T, l *limiter.Limiter, plan *limiter.Plan, subject limiter.Subject) bool {
	t.Helper()
	decision, err := l.Check(t.Context(), limiter.Request{Plan: plan, Subject: subject})
	require.NoError(t, err)
	return decision.Allowed
}

func address(n int) limiter.Subject {
	return limiter.Subject{IP: netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})}
}

func TestAFloodOfAddressesIsBoundedAndKeepsQuotas(t *testing.T) {
	t.Parallel()
	store := memstore.New(memstore.WithCapacity(1000))
	l := limiter.New(store, limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now))
	monthly := newPlan(t, limiter.Rule{Name: "month", Limit: 1, Period: limiter.Month})
	edge := newPlan(t, limiter.Rule{Name: "minute", Limit: 1, Window: time.Minute})
	customer := limiter.Subject{Account: "acme"}

	require.True(t, allowed(t, l, monthly, customer))
	for n := range 100_000 {
		require.True(t, allowed(t, l, edge, address(n)))
	}
	assert.Equal(t, 1000, store.Len())
	assert.False(t, allowed(t, l, monthly, customer))
	assert.False(t, allowed(t, l, edge, address(99_999)), "a full store still limits newcomers")
}

func TestMemoryFollowsTheActiveSubjects(t *testing.T) {
	t.Parallel()
	store, clock := memstore.New(), testenv.NewClock("2027-01-01T12:00:00Z")
	l := limiter.New(store, limiter.WithClock(clock.Now))
	plan := newPlan(t,
		limiter.Rule{Name: "bucket", Limit: 1, Window: time.Second, Algorithm: limiter.TokenBucket},
		limiter.Rule{Name: "log", Limit: 1, Window: time.Second, Algorithm: limiter.SlidingLog},
	)
	for n := range 10_000 {
		require.True(t, allowed(t, l, plan, address(n)))
		clock.Advance(10 * time.Millisecond)
	}
	assert.Equal(t, 2*100, store.Len())
}

func newHotCheck(tb testing.TB) func() {
	tb.Helper()
	l := limiter.New(memstore.New())
	request := limiter.Request{
		Plan: newPlan(tb,
			limiter.Rule{Name: "links", Limit: 1e12, Window: time.Minute, Routes: []string{"POST /links/{id}"}},
			limiter.Rule{Name: "month", Limit: 1e12, Period: limiter.Month},
		),
		Subject: limiter.Subject{Account: "acme", Key: "production"},
		Route:   "POST /links/7",
	}
	var decision limiter.Decision
	return func() {
		if err := l.CheckInto(tb.Context(), &request, &decision); err != nil || !decision.Allowed {
			tb.Fatal(decision.Reason, err)
		}
	}
}

func TestCheckIntoAllocatesNothing(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(100, newHotCheck(t)))
}

func TestASettledReservationLeavesNoRecord(t *testing.T) {
	t.Parallel()
	store := memstore.New()
	l, plan := limiter.New(store), newPlan(t, limiter.Rule{Name: "slots", Limit: 1, Algorithm: limiter.Concurrency})
	for range 1000 {
		decision, err := l.Check(t.Context(), limiter.Request{Plan: plan, Subject: address(1)})
		require.NoError(t, err)
		_, err = l.Settle(t.Context(), decision.Reservation, limiter.Final{})
		require.NoError(t, err)
	}
	assert.Equal(t, 1, store.Len())
}
