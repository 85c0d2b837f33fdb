// Package embedded runs a private Postgres or Redis from the programs installed
// on the machine, reachable only through a unix socket in its own folder.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// startTimeout leaves time to replay a journal after a crash.
	startTimeout = 2 * time.Minute
	pollInterval = 10 * time.Millisecond
	restartPause = time.Second
)

// watchdog runs its arguments as a server, and interrupts it when standard
// input closes. The kernel closes that pipe however the parent ends, so one
// mechanism serves a clean stop and kill -9 alike, on Linux and macOS.
const watchdog = `exec 9<&0; (read _ <&9; kill -INT $$) 2>/dev/null & exec "$@" </dev/null 9<&-`

// Server is a running private server. It is restarted if it exits, and it stops
// with this process.
type Server struct {
	// URL connects to it.
	URL string

	folder  *folder
	command []string
	// prepare clears what a killed server leaves behind.
	prepare func() error
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Stop shuts the server down cleanly and waits for it.
func (s *Server) Stop() {
	s.stop()
	s.running.Wait()
	s.folder.close()
}

// start launches the server and waits until ready reports no error.
func (s *Server) start(ctx context.Context, log *slog.Logger, ready func(context.Context) error) error {
	if err := os.WriteFile(s.folder.claim.Name(), []byte(s.URL), 0o600); err != nil {
		s.folder.close()
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, abort := context.WithTimeout(ctx, startTimeout)
	defer abort()

	firstExit := make(chan error, 1)
	s.stop = stop
	s.running.Go(func() {
		err := s.run(life)
		firstExit <- err
		for life.Err() == nil {
			select {
			case <-life.Done():
			case <-time.After(restartPause):
				log.Error("restarting an embedded server", "cause", err)
				err = s.run(life)
			}
		}
	})

	for {
		notReady := ready(ctx)
		if notReady == nil {
			return nil
		}
		select {
		case err := <-firstExit:
			s.Stop()
			return err
		case <-ctx.Done():
			s.Stop()
			return fmt.Errorf("%s did not start: %w", s.command[0], errors.Join(ctx.Err(), notReady))
		case <-time.After(pollInterval):
		}
	}
}

// run runs the server until it exits or ctx ends, and says why it exited.
func (s *Server) run(ctx context.Context) error {
	return s.folder.run(ctx, func() (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", watchdog, "sh"}, s.command...)...)
		lifeline, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		cmd.Cancel = lifeline.Close
		return cmd, s.prepare()
	}, s.command[0])
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
