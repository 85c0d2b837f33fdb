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
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// binary is the path of the program under test.
var binary string

// Main builds the binary, runs a package's tests and cleans up. A package that
// uses the rig calls it from TestMain.
func Main(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "quotaline-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if binary, err = launch.Build(context.Background(), folder, raceFlags()...); err != nil {
		return err
	}
	testenv.Main(m)
	return nil
}

func raceFlags() []string {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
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
