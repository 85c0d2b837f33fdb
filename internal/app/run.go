package app

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

// flush comes in this order, since paying Redis makes checkpoints.
func (s *Server) flush(ctx context.Context) error {
	pending := s.checkpoints.SavePending(ctx)
	if err := s.limiter.Flush(ctx); err != nil { // only synced rules are left, which are approximate
		s.env.Log.Warn("the latest local counts were not sent to Redis", "cause", err)
	}
	if err := errors.Join(pending, s.checkpoints.Save(ctx), s.recorder.Flush(ctx)); err != nil {
		return fmt.Errorf("the latest quotas and usage were not stored: %w", err)
	}
	return nil
}
