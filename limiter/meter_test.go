package limiter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
	"github.com/quotaline/quotaline/limiter/memstore"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestAMeterFollowsTheStoresClock(t *testing.T) {
	t.Parallel()
	redis, err := redisstore.Open(testenv.StartRedis(t).URL, redisstore.WithTimeout(time.Minute))
	require.NoError(t, err)
	defer redis.Close()
	plan, err := limiter.NewPlan("plan", []limiter.Rule{{Name: "rate", Limit: 10, Window: limiter.MaxWindow}})
	require.NoError(t, err)

	for _, store := range []limiter.Store{redis, memstore.New()} {
		l := limiter.New(store, limiter.WithSkew(-40*24*time.Hour))
		decision, err := l.Check(t.Context(), limiter.Request{Plan: plan, Subject: acme, Meter: storetest.MonthlyMeter{}})
		require.NoError(t, err)
		assert.EqualValues(t, 1, decision.Rules[0].Used)
		readings, err := l.ReadMeters(t.Context(), []string{acme.Account})
		require.NoError(t, err)
		require.Len(t, readings[0], 1)
		assert.WithinRange(t, decision.At, readings[0][0].Start, readings[0][0].End)
	}
}
