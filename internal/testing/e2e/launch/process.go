// Package launch builds the binary and runs child processes, for the tests and
// the benchmark alike.
package launch

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// HangTimeout is the deadline for anything that should simply finish, such as a command, a request
// or a server's start. It only turns a hang into a failure. It is longer than the whole suite
// takes on two slow cores, so that a single step cannot reach it by being slow.
const HangTimeout = 10 * time.Minute

const pollInterval = 10 * time.Millisecond

// Process is a child whose output is kept. It is safe for concurrent use.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
	outcome        error // set once exited is closed
}

// Start starts a command.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.outcome = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Await waits for a pattern in the standard output, and returns its last group.
func (p *Process) Await(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	for ended := error(nil); ; {
		if match := pattern.FindStringSubmatch(p.Stdout()); match != nil {
			return match[len(match)-1], nil
		}
		if ended != nil {
			return "", fmt.Errorf("%s did not print %q: %w\n%s%s", p.cmd.Path, pattern, ended, p.Stdout(), p.Stderr())
		}
		select {
		case <-p.exited:
			ended = fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			ended = ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// Wait waits for the process to end, and returns nil if its status was 0.
func (p *Process) Wait() error {
	<-p.exited
	return p.outcome
}

// Stop sends SIGTERM and is then [Process.Wait]. A process that hangs is killed.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	defer time.AfterFunc(HangTimeout, p.Kill).Stop()
	return p.Wait()
}

// Kill sends SIGKILL, and waits for the process to end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
