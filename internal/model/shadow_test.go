package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
)

func TestAShadowRunRestartsOnlyIfTheWindowDiffers(t *testing.T) {
	version := func(id int64, window model.Window) model.PlanVersion {
		rule := model.Rule{Name: "daily", Limit: 10, Window: window, Algorithm: "fixed_window", Mode: model.Shadow}
		plan := model.Plan{Name: "basic", Rules: []model.Rule{rule}}
		require.NoError(t, plan.Normalize())
		return model.PlanVersion{Plan: plan, ID: id}
	}
	for window, restarts := range map[model.Window]bool{"1d": false, "24h": false, "day": true} {
		current := version(2, window)
		runs := current.ShadowRuns([]model.PlanVersion{current, version(1, "1d")})
		require.Len(t, runs, 1)
		assert.Equal(t, restarts, runs[0].Edited, "from 1d to %s", window)
	}
}
