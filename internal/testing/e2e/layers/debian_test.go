package layers_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// debianSystem is a folder into which the package's files are unpacked. Its
// scripts find stubs for the programs that would change the real system.
type debianSystem struct {
	root, stubs string
}

func unpackDebian(t *testing.T) debianSystem {
	t.Helper()
	s := debianSystem{root: t.TempDir(), stubs: t.TempDir()}
	require.NoError(t, os.CopyFS(s.root, os.DirFS(filepath.Join(root(t), "packaging", "debian"))))
	for _, program := range []string{"getent", "useradd", "install", "systemctl"} {
		require.NoError(t, os.Symlink(harness.FindProgram(t, "true"), filepath.Join(s.stubs, program)))
	}
	return s
}

// run runs a maintainer script with its arguments.
func (s debianSystem) run(t *testing.T, script string) {
	t.Helper()
	harness.Shell(`"$DPKG_ROOT"/DEBIAN/`+script).Env("DPKG_ROOT="+s.root, "PATH="+s.stubs+":"+os.Getenv("PATH")).Output(t)
}

var environmentLine = regexp.MustCompile(`(?m)^Environment(File=-|=)(.+)$`)

// checkListen returns the setting as the unit gives it to the server.
func (s debianSystem) checkListen(t *testing.T) string {
	t.Helper()
	var script string
	for _, line := range environmentLine.FindAllStringSubmatch(harness.ReadRepoFile(t, "packaging/debian/usr/lib/systemd/system/quotaline.service"), -1) {
		if line[1] == "=" {
			script += line[2] + "\n"
		} else {
			script += fmt.Sprintf("[ ! -e %[1]q ] || . %[1]q\n", s.root+line[2])
		}
	}
	return harness.Shell(script + `printf %s "$QUOTALINE_CHECK_LISTEN"`).Output(t)
}

func TestAFirstInstallOfThePackageOpensTheCheckPort(t *testing.T) {
	t.Parallel()
	s := unpackDebian(t)
	s.run(t, `postinst configure ""`)
	assert.Equal(t, "127.0.0.1:8081", s.checkListen(t))
	s.run(t, "postrm upgrade 0.3.0")
	s.run(t, "postinst configure 0.2.0")
	assert.Equal(t, "127.0.0.1:8081", s.checkListen(t), "after an upgrade")

	conffile := filepath.Join(s.root, "etc", "default", "quotaline")
	require.NoError(t, os.WriteFile(conffile, []byte("QUOTALINE_CHECK_LISTEN=\n"), 0o600))
	assert.Empty(t, s.checkListen(t), "the operator's setting wins")

	require.NoError(t, os.Remove(conffile))
	s.run(t, "postrm purge")
	left, err := os.ReadDir(filepath.Dir(conffile))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestUpgradingThePackageOpensNoPortAndAsksNothing(t *testing.T) {
	t.Parallel()
	s := unpackDebian(t)
	s.run(t, "postinst configure 0.1.0")
	assert.Empty(t, s.checkListen(t))

	const released = "d39dfb755f1eb4f2e7076a584ebe750a2f98b960c56e993eb54363150a8a2348"
	conffile := sha256.Sum256([]byte(harness.ReadRepoFile(t, "packaging/debian/etc/default/quotaline")))
	assert.Equal(t, released, fmt.Sprintf("%x", conffile), "dpkg stops to ask about a conffile that both the package and the operator have changed")
}
