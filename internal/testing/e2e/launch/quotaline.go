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

// Build builds quotaline into a folder, with the main module's own
// dependencies, and returns its path.
func Build(ctx context.Context, folder string, flags ...string) (string, error) {
	root, err := Root(ctx)
	if err != nil {
		return "", err
	}
	binary := filepath.Join(folder, "quotaline")
	arguments := slices.Concat([]string{"-C", root, "build", "-buildvcs=false", "-o", binary}, flags, []string{"./cmd/quotaline"})
	if out, err := exec.CommandContext(ctx, "go", arguments...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build quotaline: %w\n%s", err, out)
	}
	return binary, nil
}

// Environ returns this process's environment without the settings that would
// point a child at a developer's own servers.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "QUOTALINE_") || strings.HasPrefix(entry, "PG")
	})
}
