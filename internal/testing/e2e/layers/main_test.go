// Package layers_test tests the places where limits are enforced, against real
// processes: gateways, workers that hold slots, and a paced client.
package layers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const secret = "the-secret-key-of-acme"

// acmeOn returns a config in which the account acme, with the key main, is on the plan basic.
func acmeOn(t *testing.T, plans string) string {
	t.Helper()
	return rig.File(t, "accounts: [{name: acme, plan: basic, keys: [{name: main, secret: "+secret+"}]}]\nplans: "+plans)
}

func root(t *testing.T) string {
	t.Helper()
	folder, err := launch.Root(t.Context())
	require.NoError(t, err)
	return folder
}
