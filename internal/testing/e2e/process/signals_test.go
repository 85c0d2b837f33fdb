package process_test

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestSIGTERMFlushesUsageAndExitsCleanly(t *testing.T) {
	t.Parallel()
	serve := harness.NewStores(t).Serve("--config", harness.WriteTempFile(t, singleKeyConfig("acme", "{name: monthly, limit: 1000000000, window: month}")))
	server := serve.Start(t)

	// With checks up to the last moment, no periodic flush can have stored them all.
	load := startTraffic(t, server, []string{secretOf("acme")})
	require.NoError(t, server.Stop())
	allowed := load.wait()

	assert.Equal(t, harness.Totals{Allowed: allowed, Cost: allowed}, serve.Start(t).Usage(t, "acme").Totals)
}

func TestSIGKILLLeavesNoRedisKeyWithoutAnExpiry(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server := stores.Serve().Start(t)
	rules := []string{"{name: daily, limit: 1000000, window: day}", "{name: monthly, limit: 1000000, window: month}"}
	for _, algorithm := range []string{"fixed_window", "sliding_window", "sliding_log", "token_bucket"} {
		rules = append(rules, fmt.Sprintf("{name: %[1]s, limit: 10000, window: 1h, algorithm: %[1]s}", algorithm))
	}
	rules = append(rules, "{name: leaky_bucket, limit: 1000, window: 1s, algorithm: leaky_bucket}")
	var keys []string
	for n := range 8 {
		account := fmt.Sprint("account", n)
		server.Apply(t, singleKeyConfig(account, strings.Join(rules, ", ")))
		keys = append(keys, secretOf(account))
	}

	load := startTraffic(t, server, keys)
	server.Kill()
	load.wait()

	stored, err := stores.Redis.Client.Keys(t.Context(), "*").Result()
	require.NoError(t, err)
	require.NotEmpty(t, stored)
	for _, name := range stored {
		const never = -1
		left, err := stores.Redis.Client.PTTL(t.Context(), name).Result()
		require.NoError(t, err)
		assert.NotEqualValues(t, never, left, "%q has no expiry", name)
	}
}

func TestEmbeddedServersStopWithAKilledParentAndRecover(t *testing.T) {
	t.Parallel()
	data := testenv.Folder(t)
	serve := harness.Serve("--data-dir", data)
	server := serve.Start(t)
	server.Apply(t, singleKeyConfig("acme", monthlyHundred))
	for range 7 {
		require.True(t, server.Check(t, secretOf("acme")).Allowed)
	}
	spent := harness.Totals{Allowed: 7, Cost: 7}
	harness.WaitFor(t, "the usage", spent, func() harness.Totals { return server.Usage(t, "acme").Totals })
	sockets := []string{filepath.Join(data, "postgres", ".s.PGSQL.5432"), filepath.Join(data, "redis", "redis.sock")}
	for _, socket := range sockets {
		require.True(t, isListening(t, socket), socket)
	}

	server.Kill()
	for _, socket := range sockets {
		harness.WaitUntil(t, socket+" to close", func() bool { return !isListening(t, socket) })
	}

	server = serve.Start(t)
	assert.Equal(t, spent, server.Usage(t, "acme").Totals)
	answer := server.Check(t, secretOf("acme"))
	require.True(t, answer.Allowed)
	assert.EqualValues(t, 92, answer.Remaining)
}

func isListening(t *testing.T, socket string) bool {
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", socket)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// traffic runs one client for each key, which sends checks until the server stops.
type traffic struct {
	clients sync.WaitGroup
	allowed atomic.Int64
}

// startTraffic returns once the traffic is steady.
func startTraffic(t *testing.T, server *harness.Instance, keys []string) *traffic {
	t.Helper()
	load := new(traffic)
	for _, key := range keys {
		load.clients.Go(func() {
			for {
				answer, err := server.TryCheck(t.Context(), key, "")
				if err != nil {
					return
				}
				if answer.Allowed {
					load.allowed.Add(1)
				}
			}
		})
	}
	harness.WaitUntil(t, "steady traffic", func() bool { return load.allowed.Load() >= 200 })
	return load
}

// wait returns how many checks were allowed in all.
func (load *traffic) wait() int64 {
	load.clients.Wait()
	return load.allowed.Load()
}
