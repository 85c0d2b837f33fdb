package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

// forModel makes the fixture's further checks carry the label "model".
func (s *fixture) forModel(model string) *fixture {
	s.request.Labels = map[string]string{"model": model}
	return s
}

func byModel(rule limiter.Rule, limits map[string]int64) limiter.Rule {
	rule.By, rule.Limits = "model", limits
	return rule
}

func whenSelectsByLabels(t *testing.T, store limiter.Store) {
	selective := rule(3, time.Hour)
	selective.When = limiter.Selector{"model": {"large", "huge"}, "region": {"eu"}}
	s := newFixture(t, store, selective)
	for _, labels := range []map[string]string{nil, {"model": "large"}, {"model": "Large", "region": "eu"}, {"model": "small", "region": "eu"}} {
		s.request.Labels = labels
		assert.Empty(t, s.check().Rules, labels)
	}
	s.request.Labels = map[string]string{"model": "large", "region": "eu", "project": "x"}
	assert.Equal(t, 2, s.countAllowed(2))
	s.request.Labels["model"] = "huge"
	assert.Equal(t, 1, s.countAllowed(2), "the values share a counter")
}

func byCountsEachValueApart(t *testing.T, store limiter.Store) {
	limits := map[string]int64{"large": 2, "small": 5, "retired": 0}
	forEachAlgorithm(t, burstAlgorithms, byModel(rule(3, time.Hour), limits), func(t *testing.T, r limiter.Rule) {
		s := newFixture(t, store, r, byModel(quota(100, limiter.Day), nil), byModel(rule(100, time.Minute), nil))
		for model, want := range map[string]int{"large": 2, "small": 5, "retired": 0, "new": 3, "{new}%rule:": 3, "": 3} {
			assert.Equal(t, want, s.forModel(model).countAllowed(6), model)
			assert.Equal(t, []int64{int64(want), int64(want), int64(want)}, s.used(), model)
			binding := s.check().Binding()
			assert.Equal(t, model, binding.Label)
			assert.EqualValues(t, want, binding.Limit, model)
		}
		s.request.Labels = map[string]string{"project": "large"}
		assert.Zero(t, s.countAllowed(1), "checks without the label share one counter")
		s.request.Key = "another"
		assert.Equal(t, 2, s.forModel("large").countAllowed(3), "values are counted within Per")
	})
}

func byCapsSlotsForEachValue(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, byModel(slots(2), map[string]int64{"large": 1}))
	held := s.forModel("large").check().Reservation
	assert.Zero(t, s.countAllowed(1))
	assert.Equal(t, 2, s.forModel("small").countAllowed(3))

	_, err := s.limiter.Extend(t.Context(), held, time.Hour)
	require.NoError(t, err)
	s.clock.Advance(2 * limiter.DefaultTTL)
	assert.Zero(t, s.forModel("large").countAllowed(1))
	s.settle(held, 1)
	assert.Equal(t, 1, s.countAllowed(2))
}

func valueIsSettledAndSetByItself(t *testing.T, store limiter.Store) {
	s := newMeteredFixture(t, store, byModel(quota(100, limiter.Month), nil))
	reservation := s.forModel("large").reserve(30)
	s.request.Labels["model"] = "small"
	s.spend(20)
	s.settle(reservation, 10)
	assert.Equal(t, []int64{20}, s.used())
	require.NoError(t, s.limiter.Set(t.Context(), s.request, "month", 5))
	assert.Equal(t, []int64{5}, s.used())
	assert.Equal(t, []int64{10}, s.forModel("large").used())
	assert.EqualValues(t, 15, s.readMeter()[0].Quotas[monthQuota], "the meter sums the values")
}

func valuesQuotaIsRestored(t *testing.T, store limiter.Store) {
	s := newCheckpointFixture(t, store, byModel(quota(100, limiter.Month), map[string]int64{"large": 50}))
	spent := map[string]int64{"large": 7, "small": 3, "": 1}
	for model, cost := range spent {
		s.forModel(model).spend(cost)
	}
	s.loseCounters()
	s.restore()
	for model, cost := range spent {
		assert.Equal(t, []int64{cost}, s.forModel(model).used(), model)
	}
	for _, checkpoint := range s.checkpoints {
		assert.Equal(t, checkpoint.Label == "large", checkpoint.Limit == 50)
	}
}

func valueHasItsOwnLimitChanges(t *testing.T, store limiter.Store) {
	s := newFixture(t, store, byModel(quota(0, limiter.Month), map[string]int64{"large": 0, "retired": 0}))
	var err error
	s.request.Plan, err = s.request.Plan.WithLimitChanges(
		limiter.LimitChange{Rule: "month", At: s.clock.Now().Add(time.Minute), Limit: 5},
		limiter.LimitChange{Rule: "month", At: s.clock.Now().Add(time.Hour), Limit: 5, Label: "large"})
	require.NoError(t, err)
	for model, wait := range map[string]time.Duration{"": time.Minute, "small": time.Minute, "large": time.Hour, "retired": 0} {
		assert.Equal(t, wait, s.forModel(model).check().RetryAfter, model)
	}
}
