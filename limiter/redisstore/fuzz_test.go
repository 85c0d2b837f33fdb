package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

// A damaged record must not fail the script, which other subjects' checks share.
func FuzzStoredRecord(f *testing.F) {
	const name = "ql:{a:acme}k:k"
	redis, clock := testenv.StartRedis(f), testenv.NewClock("2027-01-01T12:00:00Z")
	store, err := redisstore.Open(redis.URL, redisstore.WithTimeout(time.Minute))
	require.NoError(f, err)
	f.Cleanup(func() { _ = store.Close() })

	var rules []limiter.Rule
	for _, algorithm := range []limiter.Algorithm{limiter.FixedWindow, limiter.SlidingWindow, limiter.TokenBucket, limiter.LeakyBucket} {
		rules = append(rules, limiter.Rule{Name: string(algorithm), Limit: 1 << 30, Window: time.Minute, Algorithm: algorithm})
	}
	plan, err := limiter.NewPlan("plan", rules)
	require.NoError(f, err)
	check := func(tb testing.TB, cost int64) *limiter.Decision {
		request := limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme", Key: "k"}, Cost: &cost}
		decision, err := limiter.New(store, limiter.WithClock(clock.Now)).Check(tb.Context(), request)
		require.NoError(tb, err)
		return decision
	}
	for _, cost := range []int64{1, 1 << 25} { // both layouts
		require.True(f, check(f, cost).Allowed)
		f.Add([]byte(redis.Client.GetDel(f.Context(), name).Val()))
	}
	f.Add([]byte{})

	f.Fuzz(func(t *testing.T, value []byte) {
		require.NoError(t, redis.Client.Set(t.Context(), name, value, 0).Err())
		decision := check(t, 1)
		if decision.Failure != nil {
			require.ErrorContains(t, decision.Failure, "cannot read")
			require.Equal(t, string(value), redis.Client.Get(t.Context(), name).Val())
		}
		for _, s := range decision.Rules {
			require.True(t, 0 <= s.Remaining && s.Remaining <= s.Limit && s.Used >= 0, "%+v", s)
		}
	})
}
