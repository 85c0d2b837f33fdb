// Package manual_test runs the commands of the README and the manual as they are written, except
// for the server's port.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { harness.Main(m) }

// terminal is a reader's shell session: a working folder, an environment and the last server
// started.
type terminal struct {
	*testing.T
	folder string
	env    []string
	server *harness.Instance
}

func newTerminal(t *testing.T) *terminal {
	t.Helper()
	t.Parallel()
	folder := testenv.Folder(t)
	term := &terminal{T: t, folder: folder, env: []string{
		"XDG_DATA_HOME=" + folder, "QUOTALINE_ADMIN_TOKEN=" + harness.AdminToken,
		"QUOTALINE_REDIS_TIMEOUT=" + harness.HangTimeout.String(), "QUOTALINE_SHUTDOWN_DELAY=0s",
	}}
	term.useBinary(harness.Binary())
	return term
}

// useBinary makes the command `quotaline` run the given binary.
func (t *terminal) useBinary(path string) {
	t.Helper()
	psql, err := embedded.PostgresProgram(t.Context(), "psql", "")
	require.NoError(t, err)
	t.env = append(t.env, "PATH="+strings.Join([]string{filepath.Dir(path), os.Getenv("PATH"), filepath.Dir(psql)}, ":"))
}

func (t *terminal) page(path string) harness.Markdown {
	t.Helper()
	return harness.Markdown(harness.ReadRepoFile(t, path))
}

func (t *terminal) save(name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(t.folder, name), []byte(text), 0o600))
}

func (t *terminal) command(script string) harness.Command {
	if t.server != nil {
		script = strings.NewReplacer("http://127.0.0.1:8080", t.server.URL, "http://127.0.0.1:8081", t.server.CheckURL).Replace(script)
	}
	return harness.Shell("set -e; cd " + t.folder + "\n" + script).Env(t.env...)
}

// run returns the output of a script, which must succeed and print no error.
func (t *terminal) run(script string) string {
	t.Helper()
	result := t.command(script).Run(t)
	require.Zero(t, result.ExitCode, "%s\n%s%s", script, result.Stdout, result.Stderr)
	require.NotContains(t, result.Stderr, "error", script)
	return result.Stdout
}

var serveCommand = regexp.MustCompile(`\S*quotaline serve`)

// serve runs a script that ends by starting a server.
func (t *terminal) serve(script string) {
	t.Helper()
	t.server = t.command(serveCommand.ReplaceAllString(script, "exec $0")).Start(t)
	t.env = append(t.env, "QUOTALINE_URL="+t.server.URL, "QUOTALINE_TOKEN="+harness.AdminToken)
}

// runWithAPI is like run, but first defines the shell function api from the quick start.
func (t *terminal) runWithAPI(script string) string {
	t.Helper()
	return t.run(regexp.MustCompile(`(?m)^api\(\).*\n`).FindString(harness.ReadRepoFile(t, "docs/guides/quick-start.md")) + script)
}
