package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func shadow(rule limiter.Rule) limiter.Rule {
	rule.Shadow = true
	return rule
}

func shadowCountsAsIfEnforced(t *testing.T, store limiter.Store) {
	forEachAlgorithm(t, rateAlgorithms, rule(3, time.Minute), func(t *testing.T, tight limiter.Rule) {
		if tight.Algorithm == limiter.LeakyBucket {
			tight.MaxDelay = limiter.MaxDelay
		}
		loose := rule(10, time.Hour)
		enforced, shadowed := newFixture(t, store, tight, loose), newFixture(t, store, shadow(tight), shadow(loose), quota(1000, limiter.Day))
		for step := range int64(60) {
			cost := []int64{1, 1, 2, 0, 4}[step%5]
			want, got := enforced.spend(cost), shadowed.spend(cost)
			require.True(t, got.Allowed)
			assert.Zero(t, got.Delay)
			require.Len(t, got.Rules, 1)
			require.Equal(t, want.Allowed, got.WouldRefuse == nil, "step %d", step)
			if !want.Allowed {
				assert.Equal(t, want.Binding().Rule.Name, got.WouldRefuse.Name)
			}
			require.Equal(t, enforced.used(), shadowed.used()[:2], "step %d", step)
			enforced.clock.Advance(7 * time.Second)
			shadowed.clock.Advance(7 * time.Second)
		}
	})
}

func shadowIgnoresWhatOthersRefuse(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, shadow(rule(5, time.Hour)), rule(2, time.Minute))
	assert.Equal(t, 2, s.countAllowed(10))
	assert.Nil(t, s.check().WouldRefuse)
	assert.Equal(t, []int64{2, 2}, s.used())

	s.usePlan(rule(5, time.Hour))
	assert.Equal(t, 3, s.countAllowed(10), "enforcing it keeps what it counted")
}

func shadowSettlesOnlyWhatItCharged(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, shadow(slots(1)), shadow(rule(10, time.Hour)))
	first, second := s.spend(4), s.spend(4)
	assert.Equal(t, "slots", second.WouldRefuse.Name)
	for _, step := range []struct {
		decision *limiter.Decision
		used     []int64
	}{{second, []int64{1, 4}}, {first, []int64{0, 1}}} {
		_, err := s.limiter.Settle(t.Context(), step.decision.Reservation, limiter.Final{Cost: new(int64(1))})
		require.NoError(t, err)
		assert.Equal(t, step.used, s.used())
	}
}

func independent(rule limiter.Rule) limiter.Rule {
	rule.Shadow, rule.Independent = true, true
	return rule
}

func independentShadowsCountSeparately(t *testing.T, store limiter.Store) {
	ten, twenty, five, thirty := rule(10, time.Hour), quota(20, limiter.Day), rule(5, time.Minute), quota(30, limiter.Month)
	s := newFixture(t, store, independent(ten), independent(twenty), shadow(five), shadow(thirty))
	refused := map[int64]int{} // by limit
	for range 50 {
		for _, rule := range s.check().RefusingShadows {
			refused[rule.Limit]++
		}
	}
	assert.Equal(t, map[int64]int{10: 40, 20: 30, 5: 45}, refused)
	assert.Equal(t, []int64{10, 20, 5, 5}, s.used())
}

func independentShadowSettlesWhatItCharged(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, independent(slots(1)), independent(rule(10, time.Hour)))
	s.spend(4)
	second := s.spend(4)
	assert.Equal(t, []int64{1, 8}, s.used())
	_, err := s.limiter.Settle(t.Context(), second.Reservation, limiter.Final{Cost: new(int64(1))})
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 5}, s.used())
}
