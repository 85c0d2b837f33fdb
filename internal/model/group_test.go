package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFitGroupsAddsUpWithoutANegativeFigure(t *testing.T) {
	t.Parallel()
	groups := []Group{
		{Name: "small", Tally: Tally{Allowed: 1, Cost: 5}, Units: Units{"tokens": 3, "lost": 1}},
		{Name: "large", Tally: Tally{Allowed: 9, Refused: 1, Cost: MaxCost}, Units: Units{"tokens": 9}},
	}
	total := Group{Tally: Tally{Allowed: 8, Refused: 3, Cost: 20}, Units: Units{"tokens": 10, "images": 2}}
	assert.Equal(t, []Group{
		{Name: "large", Tally: Tally{Allowed: 7, Refused: 1, Cost: 15}, Units: Units{"tokens": 7}},
		{Name: Unknown, Tally: Tally{Refused: 2}, Units: Units{"images": 2}},
		{Name: "small", Tally: Tally{Allowed: 1, Cost: 5}, Units: Units{"tokens": 3}},
	}, FitGroups(groups, total))
	assert.Equal(t, Units{"tokens": 10, "images": 2}, total.Units)
	assert.Equal(t, []Group{}, FitGroups(groups, Group{}))
}
