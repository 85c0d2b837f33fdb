package layers_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// testUpgrade mixes this build with the first release, which has no X-Quotaline-External-Id.
func testUpgrade(t *testing.T, g gateway) {
	release, err := launch.Releases[0].Build(t.Context(), root(t))
	require.NoError(t, err)
	config := writeConfig(t, "[{name: basic}, {name: edge}]")

	t.Run("the release's instance lets no forged id through these files", func(t *testing.T) {
		d := &deployment{gateway: g, upstream: startUpstream(t), source: root(t)}
		d.quotaline = harness.NewStores(t).Serve("--config", config).WithProgram(filepath.Join(release, "bin", "quotaline")).Start(t)
		d.listeners = d.startGateway(t)
		header := d.forwardedHeaders(t, "GET /", withKey, forgedID)
		assert.Equal(t, "acme basic main", callerIn(header))
		assert.Empty(t, externalIDIn(header))
	})

	t.Run("the release's files pass a forged id on only where the manual warns of it", func(t *testing.T) {
		d := deploy(t, g, config)
		d.source = release
		d.listeners = d.startGateway(t, "127.0.0.1:8080", strings.TrimPrefix(d.quotaline.URL, "http://"))
		assert.Equal(t, g.firstReleasePassesForgedID, externalIDIn(d.forwardedHeaders(t, "GET /", withKey, forgedID)) == "forged")
	})
}
