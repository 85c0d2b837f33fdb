// Package harness runs the real binary for tests. The binary is built with the race detector if the
// tests are.
//
// Whatever a test starts is stopped when the test ends. Most helpers fail the test on an error, so
// only the helpers that return an error may be called from other goroutines.
package harness

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var (
	binary      string
	plainBinary = sync.OnceValues(func() (string, error) { return launch.Build(context.Background()) })
)

// Main builds the binary, runs a package's tests and cleans up. A package that
// uses the harness calls it from TestMain.
func Main(m *testing.M) {
	build := launch.Build
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build = launch.BuildWithRace
	}
	var err error
	if binary, err = build(context.Background()); err != nil {
		log.Fatal(err)
	}
	testenv.Main(m)
}

// Binary returns the path of the program under test.
func Binary() string { return binary }

// PlainBinary returns the path of a build without the race detector, which multiplies a
// program's memory and running time. Tests of large inputs and large fleets use it.
func PlainBinary(tb testing.TB) string {
	tb.Helper()
	path, err := plainBinary()
	require.NoError(tb, err)
	return path
}

// ExamplePath returns the path of a file in the repository's examples folder.
func ExamplePath(tb testing.TB, name string) string {
	tb.Helper()
	root, err := launch.Root(tb.Context())
	require.NoError(tb, err)
	return filepath.Join(root, "examples", name)
}

// WriteTempFile writes text, usually a config, to a temporary file and returns the file's path.
func WriteTempFile(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "config.yaml")
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}
