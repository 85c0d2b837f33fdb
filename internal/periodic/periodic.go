// Package periodic repeats work in the background.
package periodic

import (
	"context"
	"log/slog"
	"time"
)

// Tick is the shortest pause between two runs of a job.
const Tick = 500 * time.Millisecond

// Job is work that runs repeatedly, whether or not it fails.
type Job struct {
	Do func(context.Context) error
	// Pause, if set, returns the wait before the next run. It is called at every tick, so the
	// wait can grow as work accumulates.
	Pause func() time.Duration
	// ErrorMessage is logged for the first of consecutive failures.
	ErrorMessage string
}

// Run repeats the job until ctx ends.
func (j Job) Run(ctx context.Context, log *slog.Logger) {
	tick := time.NewTicker(Tick)
	defer tick.Stop()
	var paused time.Duration
	var failing bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		paused += Tick
		if j.Pause != nil && paused < j.Pause() {
			continue
		}
		paused = 0
		err := j.Do(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error(j.ErrorMessage, "cause", err)
		}
		failing = err != nil
	}
}

// Every runs do at once, and again after each pause, until ctx ends.
func Every(ctx context.Context, pause time.Duration, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
