// Package timing has the sleep and renewal loops that the stores, the middleware and the client share.
package timing

import (
	"context"
	"time"
)

// Sleep waits for the duration. If ctx ends first, it returns the cause.
func Sleep(ctx context.Context, wait time.Duration) error {
	if wait <= 0 {
		return nil
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Renew calls renew three times in each ttl, so that one failed renewal does not let
// a lease expire. The renewals go on after ctx ends: only stop ends them, and it also
// cancels the context of a renewal in progress.
func Renew(ctx context.Context, ttl time.Duration, renew func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	interval := max(ttl/3, time.Millisecond)
	// Most work ends before the first renewal, and so starts no goroutine.
	first := time.AfterFunc(interval, func() {
		for ctx.Err() == nil {
			renew(ctx)
			_ = Sleep(ctx, interval)
		}
	})
	return func() {
		first.Stop()
		cancel()
	}
}
