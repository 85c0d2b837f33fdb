package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

func TestADurationThatReadsLikeACalendarPeriodGetsAWarning(t *testing.T) {
	warningsOf := func(window model.Window) []model.InputWarning {
		plan := model.Plan{Rules: []model.Rule{{Name: "r", Limit: 5, Window: window}}}
		return new(plan.AsInput()).Warnings()
	}
	for _, window := range []model.Window{"week", " Weekly ", "per week", "1w", "2 weeks", "1d", "1 day"} {
		assert.Len(t, warningsOf(window), 1, window)
	}
	for _, window := range []model.Window{"7d", "7 days", "24h", "day", "a day", "month", "1 month", "hour", "", "99 weeks"} {
		assert.Empty(t, warningsOf(window), window)
	}
}
