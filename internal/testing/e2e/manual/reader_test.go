package manual_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// shellSetup ends the shell at the first failed command, and stops the guide's servers when the shell ends.
const shellSetup = `set -e; exec 2>&1
trap 'set +e; kill $(jobs -p); wait' EXIT
`

// example is a block of commands, and the block of output that directly follows it. Commands without
// such a block must print nothing.
type example struct{ commands, output string }

func examplesIn(page harness.Markdown) (examples []example) {
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?").FindAllStringSubmatch(string(page), -1) {
		examples = append(examples, example{commands: match[1], output: match[2]})
	}
	return examples
}

// reader follows a guide in one shell, so that variables, functions and servers last from step to step.
// The guide runs as written, except that it gets free ports and waits longer for servers to start.
type reader struct {
	*terminal
	guide   harness.Markdown
	rewrite *strings.Replacer
	shell   *launch.Process
	stdin   io.Writer
	unread  []example
	runs    int
}

func newReader(t *testing.T, page string) *reader {
	t.Helper()
	r := &reader{terminal: newTerminal(t)}
	edits := []string{"--retry 30 ", "--retry 600 ", "$(seq 30)", "$(seq 600)"}
	for _, port := range []string{"3000", "3001", "4242", "8000", "8001", "8080", "8081", "9000"} {
		free := testenv.FreePort(t)
		edits = append(edits, ":"+port, ":"+free, " "+port+" ", " "+free+" ", "listen "+port, "listen 127.0.0.1:"+free)
	}
	r.rewrite = strings.NewReplacer(edits...)
	r.guide = harness.Markdown(r.rewrite.Replace(string(r.page(page))))
	r.unread = examplesIn(r.guide)
	r.startShell(r.makeClone())
	return r
}

// makeClone returns a folder that has the examples, and the nginx files with the test's ports.
func (r *reader) makeClone() string {
	r.Helper()
	root, err := launch.Root(r.Context())
	require.NoError(r, err)
	clone := filepath.Join(r.folder, "clone")
	require.NoError(r, os.MkdirAll(filepath.Join(clone, "docs/gateways/nginx"), 0o700))
	require.NoError(r, os.Symlink(filepath.Join(root, "examples"), filepath.Join(clone, "examples")))
	require.NoError(r, os.CopyFS(filepath.Join(clone, "docs/gateways/nginx"), os.DirFS(filepath.Join(root, "docs/gateways/nginx"))))
	r.save("clone/docs/gateways/nginx/quotaline.conf", r.rewrite.Replace(harness.ReadRepoFile(r, "docs/gateways/nginx/quotaline.conf")))
	return clone
}

func (r *reader) startShell(folder string) {
	r.Helper()
	// The test's context would kill the shell before it has stopped the servers.
	cmd := exec.CommandContext(context.WithoutCancel(r.Context()), "bash")
	cmd.Dir = folder
	cmd.Env = slices.Concat(launch.Environ(), r.env, r.goSettings(), []string{
		"HOME=" + r.folder, "no_proxy=127.0.0.1", "GORACE=atexit_sleep_ms=0", r.rewrite.Replace("QUOTALINE_LISTEN=127.0.0.1:8080"),
	})
	stdin, err := cmd.StdinPipe()
	require.NoError(r, err)
	r.stdin = stdin
	r.shell, err = launch.Start(cmd)
	require.NoError(r, err)
	r.Cleanup(func() {
		_ = r.shell.Stop() // the signal gives it a failing status
		r.checkLogs()
	})
	_, err = io.WriteString(stdin, shellSetup)
	require.NoError(r, err)
}

// goSettings lets Go find its settings and caches, although the shell has another home.
func (r *reader) goSettings() (settings []string) {
	r.Helper()
	for _, name := range []string{"GOENV", "GOPATH", "GOCACHE", "GOMODCACHE"} {
		value, err := exec.CommandContext(r.Context(), "go", "env", name).Output()
		require.NoError(r, err)
		settings = append(settings, name+"="+strings.TrimSpace(string(value)))
	}
	return settings
}

// checkLogs fails the test if a server crashed, and shows the logs of a test that has failed.
func (r *reader) checkLogs() {
	paths, err := filepath.Glob(filepath.Join(r.folder, "*", "*.log"))
	require.NoError(r, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(r, err)
		assert.NotRegexp(r, `DATA RACE|panic|Traceback`, string(text))
		if r.Failed() {
			r.Logf("%s:\n%s", filepath.Base(path), text)
		}
	}
}

// paste runs commands in the shell, and returns what they print without any spaces at the ends of lines.
func (r *reader) paste(commands string) string {
	r.Helper()
	r.runs++
	_, err := fmt.Fprintf(r.stdin, "echo '<run %d>'; {\n%s} < /dev/null; echo '</run %[1]d>'\n", r.runs, commands)
	require.NoError(r, err)
	ctx, cancel := context.WithTimeout(r.Context(), harness.HangTimeout)
	defer cancel()
	output, err := r.shell.Await(ctx, regexp.MustCompile(fmt.Sprintf(`(?s)<run %d>\n(.*)</run %[1]d>`, r.runs)))
	require.NoError(r, err, commands)
	return regexp.MustCompile(`[ \r]+\n`).ReplaceAllString(output, "\n")
}

// followUntil runs the guide's examples, and stops before the first whose commands contain a text.
func (r *reader) followUntil(text string) {
	r.Helper()
	count := slices.IndexFunc(r.unread, func(e example) bool { return strings.Contains(e.commands, text) })
	require.NotEqual(r, -1, count, "no further commands contain %q", text)
	r.follow(count)
}

// followToTheEnd runs all remaining examples.
func (r *reader) followToTheEnd() {
	r.Helper()
	r.follow(len(r.unread))
}

func (r *reader) follow(count int) {
	r.Helper()
	for _, e := range r.unread[:count] {
		got := r.paste(e.commands)
		if !outputPattern(e.output).MatchString(got) {
			require.Equal(r, e.output, got, e.commands)
		}
	}
	r.unread = r.unread[count:]
}

// repeatNext runs the next example until it prints what the guide shows. It is for figures that lag.
func (r *reader) repeatNext() {
	r.Helper()
	e := r.unread[0]
	r.unread = r.unread[1:]
	harness.WaitFor(r, e.commands, e.output, func() string {
		if got := r.paste(e.commands); !outputPattern(e.output).MatchString(got) {
			return got
		}
		return e.output
	})
}

// outputPattern reads "…" as any lines where it stands alone, and otherwise as any text within its line.
func outputPattern(shown string) *regexp.Regexp {
	pattern := regexp.MustCompile(`(?m)^…\n`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(.*\n)*`)
	return regexp.MustCompile(`\A` + strings.ReplaceAll(pattern, "…", ".*") + `\z`)
}
