package release_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/e2e/launch"
	"github.com/quotaline/quotaline/internal/e2e/rig"
)

type release struct {
	version, commit string
}

// building keeps parallel tests from building the same commit.
var building sync.Mutex

// source returns the folder of the release's files. It is kept under .tools, with the binary.
func (r release) source(t *testing.T) string {
	t.Helper()
	repository := root(t)
	folder := filepath.Join(repository, ".tools", "quotaline-"+r.commit)
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(folder); err != nil {
		require.NoError(t, r.build(t.Context(), repository, folder))
	}
	return folder
}

func (r release) binary(t *testing.T) string {
	t.Helper()
	return filepath.Join(r.source(t), "bin", "quotaline")
}

// serve starts an instance of the release.
func (r release) serve(t *testing.T, stores rig.Stores) *rig.Instance {
	t.Helper()
	return serve(t, r.binary(t), stores)
}

func serve(t *testing.T, binary string, stores rig.Stores) *rig.Instance {
	t.Helper()
	return stores.Serve("--allow-private-webhooks", "--trusted-proxies", "127.0.0.1").Using(binary).Start(t)
}

// build works in a temporary folder, so that an interrupted run leaves no partial copy.
func (r release) build(ctx context.Context, repository, folder string) error {
	if err := run(ctx, repository, "git", "cat-file", "-e", r.commit+"^{commit}"); err != nil {
		return fmt.Errorf("these tests build %s from commit %s, so they need a git clone with its history; "+
			"in a shallow clone, run `git fetch --unshallow`: %w", r.version, r.commit, err)
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(folder), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	for _, command := range [][]string{
		{"git", "-C", repository, "archive", "--output", filepath.Join(partial, "source.tar"), r.commit},
		{"tar", "-xf", "source.tar"},
		{"rm", "source.tar"},
		{"go", "build", "-buildvcs=false", "-o", "bin/", "./cmd/quotaline"},
	} {
		if err := run(ctx, partial, command[0], command[1:]...); err != nil {
			return err
		}
	}
	return os.Rename(partial, folder)
}

func run(ctx context.Context, folder, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// root returns the folder of this build's files.
func root(t *testing.T) string {
	t.Helper()
	folder, err := launch.Root(t.Context())
	require.NoError(t, err)
	return folder
}

func TestAMissingCommitIsExplained(t *testing.T) {
	t.Parallel()
	archive, shallow := t.TempDir(), t.TempDir()
	require.NoError(t, run(t.Context(), shallow, "git", "init"))
	for _, repository := range []string{archive, shallow} {
		err := releases[0].build(t.Context(), repository, filepath.Join(repository, "release"))
		assert.ErrorContains(t, err, "git fetch --unshallow")
	}
}
