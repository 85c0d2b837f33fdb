//go:build !darwin

package process_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// macOS ignores SSL_CERT_FILE.
func TestRedisWithTLSAndAnACLUser(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *testenv.Certificate) (url string, primaries []*testenv.Node){
		"server": func(t *testing.T, c *testenv.Certificate) (string, []*testenv.Node) {
			node := testenv.StartNode(t, c)
			return "rediss://" + testenv.RedisUser + ":" + testenv.RedisPassword + "@" + node.Address, []*testenv.Node{node}
		},
		"cluster": func(t *testing.T, c *testenv.Certificate) (string, []*testenv.Node) {
			cluster := testenv.StartCluster(t, c)
			return cluster.URL, cluster.Primaries
		},
		"sentinel": func(t *testing.T, c *testenv.Certificate) (string, []*testenv.Node) {
			sentinel := testenv.StartSentinel(t, c)
			return sentinel.URL, []*testenv.Node{sentinel.Primary}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			certificate, key := testenv.NewCertificate(t), secretOf("acme")
			url, primaries := start(t, certificate)
			untrusting := harness.Serve("--database-url", testenv.Database(t), "--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyHundred))).
				Env("QUOTALINE_REDIS_URL=" + url)
			serve := untrusting.Env("SSL_CERT_FILE=" + certificate.File)

			for cause, command := range map[string]harness.Command{
				"certificate": untrusting,
				"WRONGPASS":   serve.Env("QUOTALINE_REDIS_URL=" + strings.Replace(url, testenv.RedisPassword, testenv.RedisPassword+"x", 1)),
			} {
				result := command.Run(t)
				assert.NotZero(t, result.ExitCode)
				assert.Contains(t, result.Stderr, cause)
				assert.NotContains(t, result.Stderr, testenv.RedisPassword)
				assert.NotContains(t, result.Stderr, "level=WARN", "one error says it all")
			}

			require.NoError(t, primaries[0].Client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
			server := serve.Start(t)
			assert.Contains(t, server.Stderr(), "maxmemory-policy is volatile-lru; set it to noeviction")
			for _, answer := range checkConcurrently(t, []*harness.Instance{server}, key, 100) {
				require.True(t, answer.Allowed && !answer.Degraded)
			}
			for _, primary := range primaries {
				require.NoError(t, primary.Client.FlushAll(t.Context()).Err())
			}
			harness.WaitFor(t, "the quota to come back", http.StatusTooManyRequests, func() int { return server.Peek(t, key).Code })
			assert.NotContains(t, server.Stderr(), "level=ERROR")
		})
	}
}
