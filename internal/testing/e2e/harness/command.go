package harness

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// Command is a command line that has not run yet.
type Command struct {
	program string
	args    []string
	env     []string
	stdin   string
}

// Result is the output and exit code of a finished command.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Quotaline returns a command that runs the binary under test.
func Quotaline(args ...string) Command {
	return Command{program: binary, args: args}
}

// Shell returns a command that runs a line as if a user had pasted it into a terminal.
func Shell(line string) Command {
	return Command{program: "/bin/sh", args: []string{"-c", line}}
}

// FindProgram returns the path of an installed program.
func FindProgram(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil { // Debian keeps servers off an ordinary user's PATH
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	require.NoError(tb, err, "%s is not installed", name)
	return path
}

// StartBackground runs another program until the test ends, and shows its output if the test fails.
func StartBackground(tb testing.TB, cmd *exec.Cmd) {
	tb.Helper()
	process, err := launch.Start(cmd)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		process.Kill()
		if tb.Failed() {
			tb.Log(process.Stdout(), process.Stderr())
		}
	})
}

// Env adds environment variables, each written NAME=value.
func (c Command) Env(entries ...string) Command {
	c.env = slices.Concat(c.env, entries)
	return c
}

// WithProgram makes the command run another program, such as an earlier release's binary.
func (c Command) WithProgram(program string) Command {
	c.program = program
	return c
}

// Stdin sets the standard input.
func (c Command) Stdin(text string) Command {
	c.stdin = text
	return c
}

// Run runs the command to its end, whatever its exit code.
func (c Command) Run(tb testing.TB) Result {
	tb.Helper()
	process, cmd := c.start(tb)
	defer time.AfterFunc(HangTimeout, process.Kill).Stop()
	err := process.Wait()
	require.True(tb, cmd.ProcessState.Exited(), "%v hung or was killed by a signal: %v\n%s", c.args, err, process.Stderr())
	return Result{Stdout: process.Stdout(), Stderr: process.Stderr(), ExitCode: cmd.ProcessState.ExitCode()}
}

// Output runs a command that must succeed, and returns its standard output.
func (c Command) Output(tb testing.TB) string {
	tb.Helper()
	result := c.Run(tb)
	require.Zero(tb, result.ExitCode, "%v failed:\n%s", c.args, result.Stderr)
	return result.Stdout
}

func (c Command) start(tb testing.TB) (*launch.Process, *exec.Cmd) {
	tb.Helper()
	// The test's context would kill a server before its clean stop below.
	cmd := exec.CommandContext(context.WithoutCancel(tb.Context()), c.program, c.args...)
	cmd.Stdin = strings.NewReader(c.stdin)
	// A temporary home keeps the command away from a developer's own data, port, proxy and curlrc.
	home := testenv.Folder(tb)
	cmd.Env = slices.Concat(launch.Environ(), []string{
		"HOME=" + home, "XDG_DATA_HOME=" + home, "no_proxy=*",
		"QUOTALINE_LISTEN=127.0.0.1:0",
		"GORACE=atexit_sleep_ms=0",
	}, c.env)
	process, err := launch.Start(cmd)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		_ = process.Stop() // a test that cares about the exit status calls Stop itself
		assert.NotRegexp(tb, `DATA RACE|panic`, process.Stderr())
		if tb.Failed() && process.Stderr() != "" {
			tb.Logf("standard error of %v:\n%s", c.args, process.Stderr())
		}
	})
	return process, cmd
}
