//go:build compat

package layers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestComposeAcceptsTheFileOnlyWithSecrets(t *testing.T) {
	t.Parallel()
	folder := testenv.Folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "docker-compose.yml"), []byte(harness.ReadRepoFile(t, "docker-compose.yml")), 0o600))
	config := harness.Shell("cd " + folder + " && docker-compose config").Env("DOCKER_HOST=unix://" + folder + "/no-engine")

	refused := config.Run(t)
	assert.NotZero(t, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "set it in .env")

	secrets := writeSecrets(t, folder)
	accepted := config.Run(t)
	assert.Zero(t, accepted.ExitCode)
	assert.Empty(t, accepted.Stderr)
	assert.Contains(t, accepted.Stdout, "redis://:"+secrets["REDIS_PASSWORD"]+"@redis")
}
