// Package rig runs the real binary for tests, with the race detector if they have it.
// What a test starts ends with it, and a helper that cannot do its job fails the
// test, so only those that return an error may be called off its goroutine.
package rig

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
// uses the rig calls it from TestMain.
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
// program's memory and running time. Tests of large inputs use it.
func PlainBinary(tb testing.TB) string {
	tb.Helper()
	path, err := plainBinary()
	require.NoError(tb, err)
	return path
}

// Example returns the path of a file in the repository's examples folder.
func Example(tb testing.TB, name string) string {
	tb.Helper()
	root, err := launch.Root(tb.Context())
	require.NoError(tb, err)
	return filepath.Join(root, "examples", name)
}

// File writes a temporary config file, and returns its path.
func File(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "config.yaml")
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}
