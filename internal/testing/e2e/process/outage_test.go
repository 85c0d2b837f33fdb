package process_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const monthlyMillion = "{name: monthly, limit: 1000000, window: month}"

func TestPendingChargesSurviveAStopWhileRedisIsFrozen(t *testing.T) {
	t.Parallel()
	redis, database := testenv.StartNode(t, nil), testenv.Database(t)
	serve := harness.Serve("--database-url", database, "--redis-url", "redis://"+redis.Address,
		"--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyMillion)))
	server := serve.Env("QUOTALINE_REDIS_TIMEOUT=500ms").Start(t)

	redis.Freeze(t, true)
	load := startTraffic(t, server, []string{secretOf("acme")})
	require.NoError(t, server.Stop())
	allowed := load.wait()
	redis.Freeze(t, false)

	successor := serve.StartMany(t, 2)[0]
	harness.WaitUntil(t, "the charge to be applied", func() bool {
		return len(testenv.Query[int64](t, database, "SELECT id FROM pending_charges")) == 0
	})
	const sentBeforeTheBreakerOpens = 3 // these are charged once or not at all
	used := successor.Usage(t, "acme").Rules[0].Used
	assert.LessOrEqual(t, used, allowed)
	assert.GreaterOrEqual(t, used, allowed-sentBeforeTheBreakerOpens)
}

func TestAnInstanceThatCannotSavePendingChargesExitsWithAnError(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server := stores.Serve("--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyMillion))).Start(t)
	stores.Redis.Stop()
	for range 3 {
		require.True(t, server.Check(t, secretOf("acme")).Degraded)
	}
	server.AwaitMetric(t, "quotaline_usage_backlog_rows 0") // so that only the charges are lost

	defer testenv.CutOff(t, stores.DatabaseURL)()
	require.Error(t, server.Stop())
	assert.Contains(t, server.Stderr(), "neither Redis nor Postgres took the pending charges")
}
