//go:build !darwin

package process_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAClusterNamedAsOneServerStopsTheStart(t *testing.T) {
	t.Parallel()
	node := testenv.StartNode(t, nil, "cluster-enabled yes", "cluster-port "+testenv.FreePort(t))
	require.NoError(t, node.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	result := harness.Serve("--database-url", testenv.Database(t), "--redis-url", "redis://"+node.Address).Run(t)
	assert.NotZero(t, result.ExitCode)
	assert.Contains(t, result.Stderr, "use redis+cluster://"+node.Address)
}

// macOS ignores SSL_CERT_FILE.
func TestAClusterNodeIsVerifiedUnderItsOwnNameOrASeeds(t *testing.T) {
	t.Parallel()
	authority := testenv.NewCertificate(t) // for the seeds, which the URL names by address
	cluster := testenv.StartCluster(t, authority)
	cluster.Announce(t, "localhost")
	serve := harness.Serve("--database-url", testenv.Database(t), "--redis-url", cluster.URL, "--shutdown-delay", "0s").Env("SSL_CERT_FILE=" + authority.File)
	logWith := func(certificate *testenv.Certificate) string {
		cluster.Primaries[2].Present(t, certificate)
		server := serve.Start(t)
		require.NoError(t, server.Stop())
		return server.Stderr()
	}

	assert.NotContains(t, logWith(authority.Issue(t, "localhost")), "certificate")
	assert.Contains(t, logWith(authority.Issue(t, "other.test")), "certificate is valid for other.test, not localhost")
	assert.Contains(t, logWith(testenv.NewCertificate(t).Issue(t, "localhost")), "unknown authority")
}
