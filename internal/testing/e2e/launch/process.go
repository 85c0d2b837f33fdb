// Package launch builds the binary and runs child processes. Both the tests and the benchmarks use
// it.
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

// Process is a child process whose output is captured. It is safe for concurrent use.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
	waitErr        error // set once exited is closed
}

// Start starts a command.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.waitErr = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Await waits until the standard output matches a pattern, and returns the last capture group.
func (p *Process) Await(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	var ended error // the output is read once more after this is set
	for {
		if match := pattern.FindStringSubmatch(p.Stdout()); match != nil {
			return match[len(match)-1], nil
		}
		if ended != nil {
			return "", fmt.Errorf("%s did not print %q: %w\n%s%s", p.cmd.Path, pattern, ended, p.Stdout(), p.Stderr())
		}
		select {
		case <-p.exited:
			ended = fmt.Errorf("the process ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			ended = ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// Wait waits for the process to end, and returns nil if its status was 0.
func (p *Process) Wait() error {
	<-p.exited
	return p.waitErr
}

// Stop sends SIGTERM and then waits, as [Process.Wait] does. It kills a process that hangs.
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

// syncBuffer is a buffer that can be read while another goroutine writes to it.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
