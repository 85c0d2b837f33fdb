package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// These timeouts apply to both ports.
const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	// writeTimeout is how long a client may leave a response unread.
	writeTimeout = 10 * time.Second
	idleTimeout  = 5 * time.Minute
	// drainTimeout is longer than any delay that a check can be waiting out.
	drainTimeout = limiter.MaxDelay + 5*time.Second
)

// port is a listener and the HTTP server behind it.
type port struct {
	listener net.Listener
	serve    func(net.Listener) error
	shutdown func(context.Context) error
}

// Run serves until ctx ends. It then reports that it is not ready, finishes the requests in
// progress, stores the data that it has buffered and stops the embedded servers.
func (s *Server) Run(ctx context.Context) error {
	defer s.close()
	jobsCtx, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	for _, job := range s.jobs() {
		jobs.Go(func() { job(jobsCtx) })
	}
	serveErr := s.serve(ctx)
	stopJobs()
	jobs.Wait()
	return errors.Join(serveErr, s.flush(context.WithoutCancel(ctx)))
}

// flush stores the buffered data. The order matters, because sending charges to Redis creates checkpoints.
func (s *Server) flush(ctx context.Context) error {
	pendingErr := s.checkpoints.SavePending(ctx)
	if err := s.limiter.Flush(ctx); err != nil { // only synced rules remain, and they are approximate anyway
		s.env.Log.Warn("the latest local counts were not sent to Redis", "cause", err)
	}
	if err := errors.Join(pendingErr, s.checkpoints.Save(ctx), s.recorder.Flush(ctx)); err != nil {
		return fmt.Errorf("the latest quotas and usage were not stored: %w", err)
	}
	return nil
}

// serve returns once the ports have stopped and the requests in progress have been answered.
func (s *Server) serve(stopping context.Context) error {
	ports := []port{s.mainPort(stopping)}
	if s.checkListener != nil {
		ports = append(ports, s.checkPort(stopping))
	}
	failed := make(chan error, len(ports))
	for _, p := range ports {
		go func() { failed <- p.serve(p.listener) }()
	}
	defer s.drain(context.WithoutCancel(stopping), ports)

	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
	}
	if s.settings.DatabaseURL != "" { // with an embedded database, no other instance can take over
		time.Sleep(s.settings.ShutdownDelay)
	}
	return nil
}

// drain shuts the ports down. A slow client is only logged, because it affects nobody else.
func (s *Server) drain(ctx context.Context, ports []port) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	var draining sync.WaitGroup
	for _, p := range ports {
		draining.Go(func() {
			if err := p.shutdown(ctx); err != nil {
				s.env.Log.Warn("stopping with requests unanswered", "address", p.listener.Addr(), "cause", err)
			}
		})
	}
	draining.Wait()
}
