package testenv

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder returns a temporary folder whose path, unlike that of tb.TempDir, is
// short enough to hold a unix socket.
func Folder(tb testing.TB) string {
	tb.Helper()
	folder, err := os.MkdirTemp("/tmp", "quotaline-test-") //nolint:usetesting // see above
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}
