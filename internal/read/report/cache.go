package report

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
)

// The caches of this package reuse only slow queries' results, so a small installation always sees
// current data. A result is reused for ttlFactor times as long as its query took, up to maxTTL.
const (
	// DefaultSlowQuery is the usual [Report.SlowQuery].
	DefaultSlowQuery = 25 * time.Millisecond
	ttlFactor        = 10
	maxTTL           = time.Minute
)

type queryResult[T any] struct {
	value      T
	finishedAt time.Time
	duration   time.Duration
}

func runQuery[T any](ctx context.Context, query func(context.Context) (T, error)) (*queryResult[T], error) {
	start := time.Now()
	value, err := query(ctx)
	return &queryResult[T]{value: value, finishedAt: time.Now(), duration: time.Since(start)}, err
}

func (r *queryResult[T]) isSlow() bool {
	return r.duration > DefaultSlowQuery
}

func (r *queryResult[T]) isExpired() bool {
	return time.Since(r.finishedAt) >= min(ttlFactor*r.duration, maxTTL)
}

// cachedQuery refreshes a slow query in the background, so that no request waits for it. The zero
// value is ready to use.
type cachedQuery[T any] struct {
	last      atomic.Pointer[queryResult[T]]
	requested atomic.Bool // since the last background refresh
}

func (c *cachedQuery[T]) get(ctx context.Context, query func(context.Context) (T, error)) (T, error) {
	if last := c.last.Load(); last != nil && last.isSlow() {
		c.requested.Store(true)
		return last.value, nil
	}
	result, err := runQuery(ctx, query)
	if err == nil {
		c.last.Store(result)
	}
	return result.value, err
}

// refreshLoop runs until ctx ends. It refreshes a requested result when it expires, and any other
// result after maxTTL.
func (c *cachedQuery[T]) refreshLoop(ctx context.Context, query func(context.Context) (T, error)) {
	periodic.Every(ctx, time.Second, func() {
		if last := c.last.Load(); last == nil || time.Since(last.finishedAt) >= maxTTL || (c.requested.Load() && last.isExpired()) {
			c.requested.Store(false)
			result, err := runQuery(ctx, query)
			if err != nil {
				result = nil // The next request runs the query itself, and reports the error.
			}
			c.last.Store(result)
		}
	})
}
