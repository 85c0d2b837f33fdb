package report

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
)

// The caches in this file reuse only slow queries' results, so a small installation always sees
// current data. A result is reused for ttlFactor times as long as its query took, up to maxTTL.
const (
	slowThreshold = 25 * time.Millisecond
	ttlFactor     = 10
	maxTTL        = time.Minute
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
	return r.duration > slowThreshold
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

// accountCache caches a slow query for each account. The zero value is ready to use.
type accountCache[T any] struct {
	mu      sync.Mutex
	results map[int64]*queryResult[T]
}

func (c *accountCache[T]) get(ctx context.Context, accountID int64, query func(context.Context) (T, error)) (T, error) {
	c.mu.Lock()
	last := c.results[accountID]
	c.mu.Unlock()
	if last != nil && !last.isExpired() {
		return last.value, nil
	}
	result, err := runQuery(ctx, query)
	if err == nil && result.isSlow() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.results == nil {
			c.results = map[int64]*queryResult[T]{}
		}
		maps.DeleteFunc(c.results, func(_ int64, r *queryResult[T]) bool { return r.isExpired() })
		c.results[accountID] = result
	}
	return result.value, err
}
