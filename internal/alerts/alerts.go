// Package alerts raises events from what has been flushed and counted, and
// delivers them to webhooks. It adds nothing to a check's path. Every instance
// runs it, and Postgres sees to it that each piece of work is done by one.
package alerts

import (
	"context"
	"log/slog"
	"time"
)

const pollInterval = 500 * time.Millisecond

// repeat runs a job until ctx ends, and logs the first of a row of failures.
func repeat(ctx context.Context, log *slog.Logger, complaint string, job func(context.Context) error) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
		err := job(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error(complaint, "cause", err)
		}
		failing = err != nil
	}
}
