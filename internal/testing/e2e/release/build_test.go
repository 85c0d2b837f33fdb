package release_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

type release launch.Release

// source returns the folder of the release's files.
func (r release) source(tb testing.TB) string {
	tb.Helper()
	folder, err := launch.Release(r).Build(tb.Context(), root(tb))
	require.NoError(tb, err)
	return folder
}

func (r release) binary(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(r.source(tb), "bin", "quotaline")
}

// serve starts an instance of the release.
func (r release) serve(t *testing.T, stores harness.Stores) *harness.Instance {
	t.Helper()
	return serve(t, r.binary(t), stores)
}

func serve(t *testing.T, binary string, stores harness.Stores) *harness.Instance {
	t.Helper()
	return stores.Serve("--allow-private-webhooks", "--trusted-proxies", "127.0.0.1").WithProgram(binary).Start(t)
}

// root returns the folder of this build's files.
func root(tb testing.TB) string {
	tb.Helper()
	folder, err := launch.Root(tb.Context())
	require.NoError(tb, err)
	return folder
}

func TestAMissingCommitIsExplained(t *testing.T) {
	t.Parallel()
	archive, shallow := t.TempDir(), t.TempDir()
	require.NoError(t, exec.CommandContext(t.Context(), "git", "init", shallow).Run())
	for _, repository := range []string{archive, shallow} {
		_, err := launch.Releases[0].Build(t.Context(), repository)
		assert.ErrorContains(t, err, "git fetch --unshallow")
	}
}
