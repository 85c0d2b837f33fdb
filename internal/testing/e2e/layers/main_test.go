// Package layers_test tests the places where limits are enforced, against real
// processes: gateways, workers that hold slots, and a paced client.
package layers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

func TestMain(m *testing.M) { harness.Main(m) }

const secret = "the-secret-key-of-acme"

// writeConfig writes a config with the given plans and returns its path. Its account acme is on the
// plan basic and has the key main.
func writeConfig(t *testing.T, plans string) string {
	t.Helper()
	return harness.WriteTempFile(t, "accounts: [{name: acme, plan: basic, keys: [{name: main, secret: "+secret+"}]}]\nplans: "+plans)
}

func root(t *testing.T) string {
	t.Helper()
	folder, err := launch.Root(t.Context())
	require.NoError(t, err)
	return folder
}
