package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

func statusesIn(output string) string {
	var statuses []string
	for _, match := range regexp.MustCompile(`HTTP/1.1 (\d+)`).FindAllStringSubmatch(output, -1) {
		statuses = append(statuses, match[1])
	}
	return strings.Join(statuses, " ")
}

// newTerminalInClone returns a terminal whose folder imitates a clone after `make build`.
func newTerminalInClone(t *testing.T) *terminal {
	t.Helper()
	term := newTerminal(t)
	root, err := launch.Root(t.Context())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(term.folder, "bin"), 0o700))
	for name, target := range map[string]string{"Makefile": root + "/Makefile", "scripts": root + "/scripts", "bin/quotaline": harness.Binary()} {
		require.NoError(t, os.Symlink(target, filepath.Join(term.folder, name)))
	}
	return term
}

func TestTheReadmesDemo(t *testing.T) {
	term := newTerminalInClone(t)
	blocks := term.page("README.md").Blocks(t, "sh")
	assert.Contains(t, term.run("make --dry-run run"), "--check-listen 127.0.0.1:8081\n")
	term.serve(strings.Replace(blocks[0], "make ", "exec make --old-file=build CHECK_LISTEN=127.0.0.1:0 ", 1))
	require.NotEqual(t, term.server.URL, term.server.CheckURL)
	assert.Equal(t, "200 200 200 200 200 429", statusesIn(term.run(blocks[1])))
}

func TestTheReadmesOwnLimits(t *testing.T) {
	term := newTerminalInClone(t)
	section := term.page("README.md").Section(t, "Your own limits")
	term.save("limits.yaml", section.Code(t, "yaml"))
	term.serve(section.Code(t, "sh"))

	assert.Contains(t, term.server.Link, "/console/join/")
	secret := regexp.MustCompile(`acme/production.* (\S+)\n`).FindStringSubmatch(term.server.Stdout())
	require.NotNil(t, secret, term.server.Stdout())
	assert.Equal(t, "free", term.server.Check(t, secret[1]).Plan)
}

func TestTheQuickStart(t *testing.T) {
	term := newTerminal(t)
	page := term.page("docs/guides/quick-start.md")
	blocks := page.Blocks(t, "sh")
	term.save("limits.yaml", page.Code(t, "yaml"))
	term.serve(blocks[0])

	// The page's account has no billing anchor, so its quota resets with the calendar month.
	now := time.Now().UTC()
	if left := time.Until(time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, time.UTC)); left < harness.HangTimeout {
		time.Sleep(left)
	}
	output := term.run(strings.Join(blocks[1:], ""))
	assert.Equal(t, "200 200 200 429", statusesIn(output))
	assert.Contains(t, output, "Retry-After: ")
	assert.Contains(t, output, term.server.URL+"/portal/enter/")
	assert.Regexp(t, `\nacme,,free,UTC,[^,]+,[^,]+,3,1,3,1000,3,true,`, output)
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^quotaline \S+ go1\.\S+ \w+/\w+\n$`, newTerminal(t).run("quotaline --version"))
}
