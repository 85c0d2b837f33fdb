package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

func TestABalanceFromAnOldSnapshotAllowsNothing(t *testing.T) {
	t.Parallel()
	node := testenv.StartNode(t, nil)
	store := open(t, "redis://"+node.Address)
	limits := limiter.New(store)
	plan, err := limiter.NewPlan("prepaid", nil)
	require.NoError(t, err)
	plan, err = plan.WithPrices(limiter.Price{Each: 10})
	require.NoError(t, err)
	plan, err = plan.Prepaid()
	require.NoError(t, err)
	check := func() *limiter.Decision {
		decision, err := limits.Check(t.Context(), limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme"}})
		require.NoError(t, err)
		return decision
	}
	saved := limiter.Balance{Account: "acme", Granted: 30, Version: 1}
	require.NoError(t, limits.SetBalances(t.Context(), []limiter.Balance{saved}))
	require.True(t, check().Allowed)
	require.NoError(t, node.Client.Save(t.Context()).Err())
	require.True(t, check().Allowed)
	assert.EqualValues(t, -1, node.Client.TTL(t.Context(), "ql:{a:acme}%balance").Val(), "a balance never expires")

	node.Kill()
	node.Start(t)
	require.Eventually(t, func() bool {
		decision := check()
		assert.False(t, decision.Allowed)
		return decision.BalanceNotSet
	}, time.Minute, time.Millisecond)

	require.NoError(t, limits.SetBalances(t.Context(), []limiter.Balance{saved}))
	assert.EqualValues(t, 20, check().Binding().Used, "what the snapshot has spent is kept")
}
