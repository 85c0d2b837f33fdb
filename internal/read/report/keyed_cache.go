package report

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

const (
	// maxStaleness is how long an expired result may stand in for the one that is being read.
	maxStaleness = 2 * maxTTL
	// detachedTimeout bounds a query that outlives the request that started it.
	detachedTimeout = 30 * time.Second
)

// keyedCache reuses the results of a query, for each key, if it took longer than a threshold. It serves
// an expired result while it reads the next in the background. The zero value is ready to use.
type keyedCache[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]*queryResult[V]
	running map[K]*queryRun[V]
}

// queryRun is a query in progress. Its other fields are set when done is closed.
type queryRun[V any] struct {
	startedAt time.Time
	done      chan struct{}
	value     V
	err       error
}

// get returns a cached result, or else waits for the query. The query goes on if ctx ends first, so a
// later call may find its result. slowAfter is the threshold: pass [Report.SlowQuery].
func (c *keyedCache[K, V]) get(ctx context.Context, slowAfter time.Duration, key K, query func(context.Context) (V, error)) (value V, _ error) {
	c.mu.Lock()
	last, run := c.results[key], c.running[key]
	if last != nil && time.Since(last.finishedAt) < maxStaleness {
		if run == nil && last.isExpired() {
			c.start(slowAfter, key, query)
		}
		c.mu.Unlock()
		return last.value, nil
	}
	// A fast query is not shared, since it may have started before the caller's own change.
	if run == nil || time.Since(run.startedAt) <= slowAfter {
		run = c.start(slowAfter, key, query)
	}
	c.mu.Unlock()
	select {
	case <-run.done:
		return run.value, run.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// start runs the query in the background. The caller holds the lock.
func (c *keyedCache[K, V]) start(slowAfter time.Duration, key K, query func(context.Context) (V, error)) *queryRun[V] {
	if c.running == nil {
		c.results, c.running = map[K]*queryResult[V]{}, map[K]*queryRun[V]{}
	}
	run := &queryRun[V]{startedAt: time.Now(), done: make(chan struct{})}
	c.running[key] = run
	go func() {
		defer close(run.done)
		ctx, cancel := context.WithTimeout(context.Background(), detachedTimeout)
		defer cancel()
		result, err := runQuery(ctx, query)
		run.value, run.err = result.value, err

		c.mu.Lock()
		defer c.mu.Unlock()
		if c.running[key] == run {
			delete(c.running, key)
		}
		maps.DeleteFunc(c.results, func(k K, r *queryResult[V]) bool { return k == key || time.Since(r.finishedAt) >= maxStaleness })
		if err == nil && result.duration > slowAfter {
			c.results[key] = result
		}
	}()
	return run
}

var errNotReady = errors.New("the result is still being read")

// withPatience returns a context with which [keyedCache.get] gives up with errNotReady, soon enough for
// a page to be quick. A live update of the page then finds the result.
func (r *Report) withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, 4*r.SlowQuery, errNotReady)
}
