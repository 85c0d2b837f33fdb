// Package timing is the waiting that the middleware and the client share.
package timing

import (
	"context"
	"time"
)

// Sleep waits, unless ctx ends first.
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

// Renew keeps something alive that expires after ttl, until stop is called. It
// renews three times in each ttl, so that one failure does no harm. A renewal
// outlives ctx, and has its context ended by stop.
func Renew(ctx context.Context, ttl time.Duration, renew func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	interval := max(ttl/3, time.Millisecond)
	// Most work ends before the first renewal, and so starts no goroutine.
	first := time.AfterFunc(interval, func() {
		for ; ctx.Err() == nil; _ = Sleep(ctx, interval) {
			renew(ctx)
		}
	})
	return func() {
		first.Stop()
		cancel()
	}
}
