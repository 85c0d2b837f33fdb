package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Listening matches the line in which a server prints its URL.
var Listening = regexp.MustCompile(`is listening on (\S+)\n`)

// CheckPort matches the line in which a server prints the URL of its check port.
var CheckPort = regexp.MustCompile(`check port is (\S+)\n`)

// Root returns the folder of the main module.
func Root(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/quotaline/quotaline").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("find the main module: %w\n%s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// Build builds quotaline with the main module's own dependencies, and returns the binary's path.
//
// The binary is kept under the repository's bin/e2e. Since `go build` leaves an up-to-date binary
// alone, only the first of the test packages pays for the link.
func Build(ctx context.Context) (string, error) { return build(ctx, "plain") }

// BuildWithRace is [Build] with the race detector.
func BuildWithRace(ctx context.Context) (string, error) { return build(ctx, "race", "-race") }

func build(ctx context.Context, variant string, flags ...string) (string, error) {
	root, err := Root(ctx)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(root, "bin", "e2e", variant)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	// Test packages are separate processes, so they exclude each other by locking the folder.
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", folder, err)
	}
	binary := filepath.Join(folder, "quotaline")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", binary}, flags, []string{"./cmd/quotaline"})
	return binary, run(ctx, root, "go", args...)
}

// Environ returns this process's environment without the settings that would
// point a child at a developer's own servers.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "QUOTALINE_") || strings.HasPrefix(entry, "PG")
	})
}
