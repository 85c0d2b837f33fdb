package redisstore_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
)

func TestAFreeRoutePassesLocalRulesThatAreUsedUp(t *testing.T) {
	t.Parallel()
	failsLocal := hourly(2, limiter.FixedWindow, limiter.Exact)
	failsLocal.OnFailure = limiter.FailLocal
	for _, rule := range []limiter.Rule{hourly(2, limiter.SlidingLog, limiter.Divided), hourly(2, limiter.TokenBucket, limiter.Synced), failsLocal} {
		f := newFleet(t, 1, rule)
		if rule.OnFailure == limiter.FailLocal {
			f.redis.Stop()
		}
		plan, err := limiter.NewPlan("plan", []limiter.Rule{rule}, limiter.Cost{Route: "GET /health"})
		require.NoError(t, err)
		c := f.clients[0]
		c.request.Plan = plan
		require.Equal(t, 2, c.countAllowed(3), rule.Name)
		c.request.Route = "GET /health"
		assert.Equal(t, 3, c.countAllowed(3), rule.Name)
		c.request.Route = "GET /"
		assert.Zero(t, c.countAllowed(1), rule.Name)
	}
}
