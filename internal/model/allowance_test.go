package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

func TestMixingAddressesWithUsersStartsSubjectsWithoutAnAccountAfresh(t *testing.T) {
	address, user := model.Rule{Name: "address", Per: limiter.PerIP}, model.Rule{Name: "user", Per: limiter.PerUser}
	former, mixed := &model.Plan{Rules: []model.Rule{address}}, &model.Plan{Rules: []model.Rule{address, user}}
	assert.Equal(t, []string{"user"}, mixed.FreshCounters(former, true))
	assert.Equal(t, []string{"address", "user"}, mixed.FreshCounters(former, false))
	assert.Empty(t, mixed.FreshCounters(mixed, false))
}
