package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/internal/express"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// drainTimeout outlasts the longest delay that a check can be serving.
	drainTimeout = limiter.MaxDelay + 5*time.Second
	idleTimeout  = 5 * time.Minute
)

// Run serves until ctx ends. It then stops being ready, finishes the requests in
// hand, stores what it holds in memory and stops the embedded servers.
func (s *Server) Run(ctx context.Context) error {
	defer s.close()
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	for _, job := range s.jobs() {
		jobs.Go(func() { job(working) })
	}
	served := s.serve(ctx)
	stopWork()
	jobs.Wait()
	return errors.Join(served, s.flush(context.WithoutCancel(ctx)))
}

func (s *Server) serve(stopping context.Context) error {
	server := &http.Server{
		Handler:           s.checks().Before(s.router(stopping)),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.env.Log.Handler(), slog.LevelError),
	}
	server.Handler = closeWhen(stopping, server.Handler)
	listener := express.Listen(s.listener, express.Config{Handler: server.Handler, Takes: check.IsCheck, IdleTimeout: idleTimeout, Log: s.env.Log})
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	var served error
	select {
	case served = <-failed:
	case <-stopping.Done():
		if s.settings.DatabaseURL != "" { // with the embedded one, no other instance can take over
			time.Sleep(s.settings.ShutdownDelay)
		}
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(stopping), drainTimeout)
	defer cancel()
	return errors.Join(served, server.Shutdown(draining), listener.Wait(draining))
}

// closeWhen ends each connection after its next answer. Closing one that is idle
// instead could lose a request that is on its way.
func closeWhen(stopping context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stopping.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// flush comes in this order, since paying Redis makes checkpoints.
func (s *Server) flush(ctx context.Context) error {
	if err := s.limiter.Flush(ctx); err != nil { // only counts that were never promised to be exact
		s.env.Log.Warn("the latest local counts were not sent to Redis", "cause", err)
	}
	if err := errors.Join(s.checkpoints.Save(ctx), s.recorder.Flush(ctx)); err != nil {
		return fmt.Errorf("the latest quotas and usage were not stored: %w", err)
	}
	return nil
}
