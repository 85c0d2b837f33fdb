// Package periodic repeats work in the background.
package periodic

import (
	"context"
	"log/slog"
	"time"
)

// Tick is the shortest pause between two runs of a job.
const Tick = 500 * time.Millisecond

// Job is work that is tried again, however often it fails.
type Job struct {
	Do func(context.Context) error
	// Pause, if set, is the wait before each run. It is asked at every tick, so it
	// can grow with the work that gathers meanwhile.
	Pause func() time.Duration
	// ErrorMessage is logged with the first of a run of failures.
	ErrorMessage string
}

// Run repeats the job until ctx ends.
func (j Job) Run(ctx context.Context, log *slog.Logger) {
	tick := time.NewTicker(Tick)
	defer tick.Stop()
	for paused, failing := time.Duration(0), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if paused += Tick; j.Pause != nil && paused < j.Pause() {
			continue
		}
		err := j.Do(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error(j.ErrorMessage, "cause", err)
		}
		paused, failing = 0, err != nil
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
