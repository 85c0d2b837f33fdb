package app

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// Both ports keep to these times.
const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	// writeTimeout is how long a client may leave its answers unread.
	writeTimeout = 10 * time.Second
	idleTimeout  = 5 * time.Minute
	// drainTimeout outlasts the longest delay that a check can be serving.
	drainTimeout = limiter.MaxDelay + 5*time.Second
)

// port is a listener and the HTTP server behind it.
type port struct {
	listener net.Listener
	serve    func(net.Listener) error
	shutdown func(context.Context) error
}

// serve returns once the ports have stopped, and the requests in hand are answered.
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
	if s.settings.DatabaseURL != "" { // with the embedded one, no other instance can take over
		time.Sleep(s.settings.ShutdownDelay)
	}
	return nil
}

// drain does not fail the shutdown over a slow client, which costs no one else anything.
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
