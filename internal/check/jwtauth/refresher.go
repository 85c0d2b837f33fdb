package jwtauth

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
)

const (
	refreshInterval = 5 * time.Minute
	// requestInterval is the shortest time between two fetches that unknown keys cause.
	requestInterval = 10 * time.Second

	// The delay before a retry doubles with each failure. Its bound is lower while there are no
	// keys, because every token is refused until then.
	firstRetryDelay          = time.Second
	maxRetryDelay            = 30 * time.Second
	maxRetryDelayWithoutKeys = 5 * time.Second
)

// refresher holds the current keys, and decides when to fetch them again. Only run fetches.
type refresher struct {
	fetcher *fetcher
	now     func() time.Time
	log     *slog.Logger
	tick    time.Duration
	wake    chan struct{}
	keys    atomic.Pointer[keySet]

	mu sync.Mutex
	// done is closed when the fetch that is starting or under way ends. It is nil between fetches.
	done chan struct{}
	// requested is set if a check has missed a key since the latest fetch started.
	requested          bool
	lastRequestedFetch time.Time
	lastFinished       time.Time
	// delay is the time from lastFinished to the next fetch that nobody requests.
	delay   time.Duration
	failure error
}

func newRefresher(fetcher *fetcher, now func() time.Time, log *slog.Logger) *refresher {
	r := &refresher{
		fetcher: fetcher,
		now:     now,
		log:     log,
		tick:    periodic.Tick,
		wake:    make(chan struct{}, 1),
		// The first fetch counts as starting, so that a check that arrives before run waits for it.
		done: make(chan struct{}),
	}
	r.keys.Store(&keySet{})
	return r
}

func (r *refresher) current() keySet {
	return *r.keys.Load()
}

func (r *refresher) lastFailure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// activeFetch returns a channel that is closed when the current fetch ends, or nil if there is none.
func (r *refresher) activeFetch() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done
}

// requestFetch asks for a fetch, and then returns the same as activeFetch. A request that comes too soon after another
// is served once requestInterval has passed.
func (r *refresher) requestFetch() <-chan struct{} {
	r.mu.Lock()
	r.requested = true
	r.mu.Unlock()

	done := r.startIfDue()
	if done != nil {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
	return done
}

// startIfDue marks a fetch as starting if one is due, and then returns the same as activeFetch.
func (r *refresher) startIfDue() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done != nil {
		return r.done
	}
	now := r.now()
	if r.requested && hasElapsed(requestInterval, r.lastRequestedFetch, now) {
		r.lastRequestedFetch = now
	} else if !hasElapsed(r.delay, r.lastFinished, now) {
		return nil
	}
	r.requested = false
	r.done = make(chan struct{})
	return r.done
}

func (r *refresher) run(ctx context.Context) {
	ticker := time.NewTicker(r.tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if r.startIfDue() != nil {
			r.refresh(ctx)
		}
		select {
		case <-ctx.Done():
		case <-r.wake:
		case <-ticker.C:
		}
	}
}

func (r *refresher) refresh(ctx context.Context) {
	keys, err := r.fetcher.fetch(ctx)
	switch {
	case err == nil:
		r.keys.Store(&keys)
	case ctx.Err() != nil:
		err = r.lastFailure() // Shutting down says nothing about the issuer.
	case r.lastFailure() == nil:
		r.log.Error("cannot fetch the signing keys for JWTs", "cause", err)
	}
	r.finish(err)
}

// finish records a fetch's outcome, and releases the checks that wait for it.
func (r *refresher) finish(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
		r.delay = refreshInterval
	case r.failure == nil:
		r.delay = firstRetryDelay
	case len(r.current()) == 0:
		r.delay = min(2*r.delay, maxRetryDelayWithoutKeys)
	default:
		r.delay = min(2*r.delay, maxRetryDelay)
	}
	r.failure = err
	r.lastFinished = r.now()
	close(r.done)
	r.done = nil
}

// hasElapsed is also true if the clock has stepped back, which must not suspend fetching.
func hasElapsed(interval time.Duration, since, now time.Time) bool {
	return now.Sub(since) >= interval || now.Before(since)
}
