package layers_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// debianSystem is a folder into which the package's files are unpacked. Its
// scripts find stubs for the programs that would change the real system.
// They run Debian's own deb-systemd-helper and deb-systemd-invoke, which stay within DPKG_ROOT.
type debianSystem struct {
	root, stubs string
}

func unpackDebian(t *testing.T) debianSystem {
	t.Helper()
	if _, err := os.Stat("/etc/debian_version"); err != nil {
		t.Skip("the package's scripts need Debian's helpers")
	}
	s := debianSystem{root: t.TempDir(), stubs: t.TempDir()}
	require.NoError(t, os.CopyFS(s.root, os.DirFS(filepath.Join(root(t), "packaging", "debian"))))
	for _, program := range []string{"getent", "useradd", "install"} {
		require.NoError(t, os.Symlink(harness.FindProgram(t, "true"), filepath.Join(s.stubs, program)))
	}
	writeScript(t, filepath.Join(s.stubs, "systemctl"), `echo "$*" >>"$DPKG_ROOT/systemctl.log"`)
	require.NoError(t, os.MkdirAll(filepath.Join(s.root, "run", "systemd", "system"), 0o755))
	return s
}

func writeScript(t *testing.T, path, line string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// A child writes the file. If this process did, a parallel fork could hold it open and make it busy.
	harness.Shell(`cat >"$FILE" && chmod +x "$FILE"`).Env("FILE=" + path).Stdin("#!/bin/sh\n" + line + "\n").Output(t)
}

// run runs a maintainer script with its arguments.
func (s debianSystem) run(t *testing.T, script string) {
	t.Helper()
	harness.Shell(`"$DPKG_ROOT"/DEBIAN/`+script).
		Env("DPKG_ROOT="+s.root, "DPKG_MAINTSCRIPT_PACKAGE=quotaline", "PATH="+s.stubs+":"+os.Getenv("PATH")).Output(t)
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

func TestThePackageHonoursPolicyRCD(t *testing.T) {
	t.Parallel()
	const reload, restart, stop = "--system daemon-reload", "try-restart quotaline.service", "stop quotaline.service"
	for policy, want := range map[string][]string{
		"":         {reload, restart, stop, reload},
		"exit 0":   {reload, restart, stop, reload},
		"exit 101": {reload, reload},
	} {
		s := unpackDebian(t)
		if policy != "" {
			writeScript(t, filepath.Join(s.root, "usr", "sbin", "policy-rc.d"), policy)
		}
		for _, script := range []string{"prerm upgrade 0.2.0", "postinst configure 0.1.0", "prerm remove", "postrm remove"} {
			s.run(t, script)
		}
		calls, err := os.ReadFile(filepath.Join(s.root, "systemctl.log"))
		require.NoError(t, err)
		assert.Equal(t, want, strings.Split(strings.TrimSpace(string(calls)), "\n"), "with the policy %q", policy)
	}
}

func TestOnlyTheOperatorEnablesTheServiceAndOnlyAPurgeDisablesIt(t *testing.T) {
	t.Parallel()
	s := unpackDebian(t)
	link := filepath.Join(s.root, "etc", "systemd", "system", "multi-user.target.wants", "quotaline.service")
	s.run(t, `postinst configure ""`)
	assert.NoFileExists(t, link)

	require.NoError(t, os.MkdirAll(filepath.Dir(link), 0o755))
	require.NoError(t, os.Symlink("/usr/lib/systemd/system/quotaline.service", link))
	for _, script := range []string{"postinst configure 0.2.0", "prerm remove", "postrm remove"} {
		s.run(t, script)
	}
	assert.FileExists(t, link)
	s.run(t, "postrm purge")
	assert.NoFileExists(t, link)
}
