package describe_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

func TestAConcurrencyRuleIsDescribedWithoutAWindow(t *testing.T) {
	plan := model.Plan{
		Name:  "team",
		Rules: []model.Rule{{Name: "streams", Limit: 20, Algorithm: "concurrency", Per: "account"}, {Name: "one", Limit: 1, Algorithm: "Concurrency"}},
		Costs: []model.Cost{{Route: "POST /*", Cost: 5}},
	}
	require.NoError(t, plan.Normalize())
	assert.Empty(t, plan.Rules[0].Window)
	assert.Equal(t, "20 requests at once per account", describe.Rule(&plan, &plan.Rules[0]))
	assert.Equal(t, "1 request at once per key", describe.Rule(&plan, &plan.Rules[1]))
}
