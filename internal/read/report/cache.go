package report

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
)

// This package reuses only slow queries' results, so a small installation always sees
// current data. A result is reused for ttlFactor times as long as its query took, up to maxTTL.
const (
	// DefaultSlowQuery is the usual [Report.SlowQuery].
	DefaultSlowQuery = 25 * time.Millisecond
	ttlFactor        = 10
	maxTTL           = time.Minute
	// maxStaleness is how long an expired result may be served while its query runs again.
	maxStaleness = 2 * maxTTL
	// queryTimeout bounds a query, which outlives the request that started it.
	queryTimeout = 30 * time.Second
)

var (
	errNotReady = errors.New("the result is still being read")
	errTooSlow  = errors.New("reading the usage took longer than " + queryTimeout.String())
)

type queryResult[T any] struct {
	value      T
	err        error
	finishedAt time.Time
	duration   time.Duration
}

func (r *queryResult[T]) isExpired() bool {
	return time.Since(r.finishedAt) >= min(ttlFactor*r.duration, maxTTL)
}

// queryCache reuses the results of a query, for each key, if it took longer than a threshold. It serves
// an expired result while it reads the next in the background. The zero value is ready to use.
type queryCache[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]*queryResult[V]
	running map[K]*queryRun[V]
}

// queryRun is a query in progress. Its result is set when done is closed.
type queryRun[V any] struct {
	queryResult[V]
	startedAt time.Time
	done      chan struct{}
}

// get returns a cached result, or else waits for the query. The query continues if ctx ends first, so a later call may
// find its result. slowAfter is the threshold for caching, usually [Report.SlowQuery].
func (c *queryCache[K, V]) get(ctx context.Context, slowAfter time.Duration, key K, query func(context.Context) (V, error)) (value V, _ error) {
	// The query does not inherit the values of ctx, because one may be a transaction that it must not join.
	detached := context.Background()
	c.mu.Lock()
	last, run := c.results[key], c.running[key]
	if last != nil && time.Since(last.finishedAt) < maxStaleness {
		if run == nil && last.isExpired() {
			c.start(detached, slowAfter, key, query)
		}
		c.mu.Unlock()
		return last.value, last.err
	}
	// A fast query is not shared, since it may have started before the caller's own change.
	if run == nil || time.Since(run.startedAt) <= slowAfter {
		run = c.start(detached, slowAfter, key, query)
	}
	c.mu.Unlock()
	select {
	case <-run.done:
		return run.value, run.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// keepFresh runs the query every maxTTL until ctx ends, so that not even a first view waits for it.
func (c *queryCache[K, V]) keepFresh(ctx context.Context, slowAfter time.Duration, key K, query func(context.Context) (V, error)) {
	periodic.Every(ctx, maxTTL, func() {
		c.mu.Lock()
		run := c.start(ctx, slowAfter, key, query)
		c.mu.Unlock()
		<-run.done
	})
}

// start runs the query in the background. The caller holds the lock.
func (c *queryCache[K, V]) start(ctx context.Context, slowAfter time.Duration, key K, query func(context.Context) (V, error)) *queryRun[V] {
	if c.running == nil {
		c.results, c.running = map[K]*queryResult[V]{}, map[K]*queryRun[V]{}
	}
	run := &queryRun[V]{startedAt: time.Now(), done: make(chan struct{})}
	c.running[key] = run
	go func() {
		defer close(run.done)
		ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, errTooSlow)
		defer cancel()
		run.value, run.err = query(ctx)
		run.finishedAt, run.duration = time.Now(), time.Since(run.startedAt)
		// A timeout is cached like a result. Otherwise a live page would restart the query forever, and never show the
		// cause.
		hasTimedOut := run.err != nil && errors.Is(context.Cause(ctx), errTooSlow)
		if hasTimedOut {
			run.err = errTooSlow
		}

		c.mu.Lock()
		defer c.mu.Unlock()
		if c.running[key] == run {
			delete(c.running, key)
		}
		maps.DeleteFunc(c.results, func(k K, r *queryResult[V]) bool { return k == key || time.Since(r.finishedAt) >= maxStaleness })
		if (run.err == nil || hasTimedOut) && run.duration > slowAfter {
			c.results[key] = &run.queryResult
		}
	}()
	return run
}

// maxPageWait is how long a page should wait for a query.
func (r *Report) maxPageWait() time.Duration {
	return 4 * r.SlowQuery
}

// withPageTimeout returns a context with which [queryCache.get] gives up with errNotReady, so that a page loads quickly
// and a live update fills in the result later. spent is the time that the page has already taken. The timeout always
// exceeds SlowQuery, because the result of a faster query is not cached and would be lost.
func (r *Report) withPageTimeout(ctx context.Context, spent time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, max(r.maxPageWait()-spent, r.SlowQuery*3/2), errNotReady)
}
