// Package embedded runs a private Postgres or Redis from the programs installed on the machine. Each
// server is reachable only through a unix socket in its own directory.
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
	restartDelay = time.Second
)

// watchdog is a shell script that runs its arguments as a server, and sends it SIGINT when standard
// input closes. The kernel closes that pipe however the parent exits, so the same mechanism handles a
// clean stop and kill -9, on both Linux and macOS.
const watchdog = `exec 9<&0; (read _ <&9; kill -INT $$) 2>/dev/null & exec "$@" </dev/null 9<&-`

// Server is a running private server. It is restarted if it exits, and it stops
// with this process.
type Server struct {
	URL string // the connection URL

	dir     *serverDir
	command []string
	// staleFiles are left in dir by a killed server, and are removed before each start.
	staleFiles []string
	stop       context.CancelFunc
	running    sync.WaitGroup
}

// Stop shuts the server down cleanly and waits for it.
func (s *Server) Stop() {
	s.stop()
	s.running.Wait()
	s.dir.close()
}

// start launches the server and waits until ready reports no error.
func (s *Server) start(ctx context.Context, log *slog.Logger, ready func(context.Context) error) error {
	if err := os.WriteFile(s.dir.lockFile.Name(), []byte(s.URL), 0o600); err != nil {
		s.dir.close()
		return err
	}
	serverCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	firstExit := make(chan error, 1)
	s.stop = stop
	s.running.Go(func() {
		err := s.run(serverCtx)
		firstExit <- err
		for serverCtx.Err() == nil {
			select {
			case <-serverCtx.Done():
			case <-time.After(restartDelay):
				log.Error("restarting an embedded server", "cause", err)
				err = s.run(serverCtx)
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

// run runs the server until it exits or ctx is done, and returns the reason for the exit.
func (s *Server) run(ctx context.Context) error {
	return s.dir.run(ctx, func() (*exec.Cmd, error) {
		for _, name := range s.staleFiles {
			if err := os.Remove(s.dir.join(name)); err != nil && !errors.Is(err, os.ErrNotExist) {
				return nil, err
			}
		}
		cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", watchdog, "sh"}, s.command...)...)
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		cmd.Cancel = stdin.Close
		return cmd, nil
	}, s.command[0])
}
