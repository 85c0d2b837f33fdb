package preview

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// effect is what editing a field of a rule does to the estimate.
type effect string

const (
	changesEstimate effect = "changes the estimate"
	leavesRuleOut   effect = "leaves the rule out"
	noEffect        effect = "has no effect"
)

func effectOfEdit(edit func(*model.Rule)) effect {
	rule := model.Rule{Name: "r", Limit: 10, Window: "1m", Algorithm: limiter.TokenBucket, Per: limiter.PerKey, Counts: limiter.CountsCost}
	edited := rule
	edit(&edited)
	c := compare(&model.Plan{Rules: []model.Rule{rule}}, &model.Plan{Rules: []model.Rule{edited}}, nil, 400*day)
	switch {
	case len(c.defaultRules[proposedVersion]) == 0:
		return leavesRuleOut
	case newEstimatedRule(&rule, false) != newEstimatedRule(&edited, false):
		return changesEstimate
	}
	return noEffect
}

func TestEveryRuleFieldIsEstimatedOrLeftOut(t *testing.T) {
	fields := map[string]struct {
		edit func(*model.Rule)
		want effect
	}{
		"Name":      {func(r *model.Rule) { r.Name = "other" }, changesEstimate},
		"Limit":     {func(r *model.Rule) { r.Limit = 20 }, changesEstimate},
		"Window":    {func(r *model.Rule) { r.Window = "1h" }, changesEstimate},
		"Algorithm": {func(r *model.Rule) { r.Algorithm = limiter.SlidingLog }, changesEstimate},
		"Burst":     {func(r *model.Rule) { r.Burst = new(int64(20)) }, changesEstimate},
		"Per":       {func(r *model.Rule) { r.Per = limiter.PerAccount }, changesEstimate},
		"Counts":    {func(r *model.Rule) { r.Counts = limiter.CountsRequests }, changesEstimate},
		"MaxDelay":  {func(r *model.Rule) { r.Algorithm, r.MaxDelay = limiter.LeakyBucket, "1s" }, leavesRuleOut},
		"Routes":    {func(r *model.Rule) { r.Routes = []string{"/a"} }, leavesRuleOut},
		"Mode":      {func(r *model.Rule) { r.Mode = model.Shadow }, leavesRuleOut},
		"When":      {func(r *model.Rule) { r.When = model.Selector{"model": {"large"}} }, leavesRuleOut},
		"By":        {func(r *model.Rule) { r.By = "model" }, leavesRuleOut},
		"Limits":    {func(r *model.Rule) { r.By, r.Limits = "model", map[string]int64{"large": 1} }, leavesRuleOut},
		// Only the limit refuses.
		"Included": {func(r *model.Rule) { r.Included = new(int64(5)) }, noEffect},
		// The estimate assumes that the store is up and that every count is exact.
		"OnFailure":   {func(r *model.Rule) { r.OnFailure = limiter.FailClosed }, noEffect},
		"Consistency": {func(r *model.Rule) { r.Consistency = limiter.Synced }, noEffect},
	}
	for field := range reflect.TypeFor[model.Rule]().Fields() {
		t.Run(field.Name, func(t *testing.T) {
			test, listed := fields[field.Name]
			require.True(t, listed, "the preview ignores this field: apply it in newEstimatedRule and counter, "+
				"or leave out the rules that use it in reasonToLeaveOut, and then list it in this test")
			assert.Equal(t, test.want, effectOfEdit(test.edit))
		})
	}
}

func TestARuleWithAnUnknownChoiceIsLeftOut(t *testing.T) {
	assert.Equal(t, leavesRuleOut, effectOfEdit(func(r *model.Rule) { r.Algorithm = "new_algorithm" }))
	assert.Equal(t, leavesRuleOut, effectOfEdit(func(r *model.Rule) { r.Per = "team" }))
}
