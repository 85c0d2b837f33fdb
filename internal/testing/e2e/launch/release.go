package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Release is a commit that later builds are compared with.
type Release struct {
	Version, Commit string
}

// Releases lists every release, oldest first.
var Releases = []Release{
	{Version: "v0.1.0", Commit: "f1d56022eac292c965fb1f2556680816e9bc2188"},
}

// buildMu keeps parallel tests from building the same commit.
var buildMu sync.Mutex

// Build returns a folder that holds the release's source, and its binary at bin/quotaline. The
// folder is cached under the repository's .tools.
func (r Release) Build(ctx context.Context, repository string) (folder string, _ error) {
	folder = filepath.Join(repository, ".tools", "quotaline-"+r.Commit)
	buildMu.Lock()
	defer buildMu.Unlock()
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	return folder, r.buildInto(ctx, repository, folder)
}

// buildInto works in a temporary folder, so that an interrupted run leaves no partial copy.
func (r Release) buildInto(ctx context.Context, repository, folder string) error {
	if err := run(ctx, repository, "git", "cat-file", "-e", r.Commit+"^{commit}"); err != nil {
		return fmt.Errorf("%s is built from commit %s, which needs a git clone with its history; "+
			"in a shallow clone, run `git fetch --unshallow`: %w", r.Version, r.Commit, err)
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
		{"git", "-C", repository, "archive", "--output", filepath.Join(partial, "source.tar"), r.Commit},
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
