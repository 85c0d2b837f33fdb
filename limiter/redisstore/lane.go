package redisstore

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quotaline/quotaline/limiter/internal/timing"
)

const (
	// tripAfter is how many failed calls in a row open the breaker. Only calls
	// count, each timed from when it is sent, so a long queue cannot open it.
	tripAfter     = 3
	probeInterval = 100 * time.Millisecond
)

// lane is the way to one server: a queue, and the goroutine that sends from it.
type lane struct {
	store   *Store
	name    string
	client  *redis.Client
	cluster *cluster // nil for a server on its own
	queue   *queue
	// failures counts what has gone wrong, so that a long job can tell if anything did.
	failures atomic.Int64
	idle     atomic.Bool // its cluster last found no use for it

	stop    context.CancelFunc
	running sync.WaitGroup
}

func newLane(store *Store, name string, client *redis.Client, cluster *cluster) *lane {
	ctx, stop := context.WithCancel(context.Background())
	l := &lane{store: store, name: name, client: client, cluster: cluster, queue: newQueue(), stop: stop}
	l.running.Go(func() { l.run(ctx) })
	return l
}

func (l *lane) close() error {
	l.queue.close()
	l.stop()
	l.running.Wait()
	return l.client.Close()
}

// run is the group commit: one flight at a time, each with all that waits.
func (l *lane) run(closing context.Context) {
	var (
		next     flight
		deadline time.Time
		failed   int  // calls in a row
		overdue  bool // what waits has queued behind a failed call, and spent that time
	)
	for {
		idled, open := l.queue.popInto(&next)
		if !open {
			return
		}
		if idled || !overdue {
			deadline = time.Now().Add(l.store.timeout)
		}
		err := l.send(&next, deadline)
		if overdue = err != nil; err == nil {
			failed = 0
		} else if failed++; failed >= tripAfter {
			l.waitOutOutage(closing, err)
			failed, overdue = 0, false
		} else if !time.Now().Before(deadline) {
			l.queue.failAll(notApplied(err))
			overdue = false
		}
	}
}

// send answers the flight's waiters. The error is that of a server which neither
// answered nor redirected any of them.
func (l *lane) send(f *flight, deadline time.Time) (failure error) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	began := time.Now()
	f.send(ctx, l.client, l.store.prefix)
	took, answered := time.Since(began), false

	for _, b := range f.batches {
		err := b.decode()
		if err == nil {
			b.finish(nil)
		} else if l.cluster == nil || !l.cluster.redirect(l, b, err) {
			failure = l.describe(err)
			l.fail(b, failure)
			continue
		}
		answered = true
	}
	l.store.observe(Call{Server: l.name, Operations: f.operations, Took: took, Err: failure})
	if answered {
		return nil
	}
	return failure
}

func (l *lane) fail(b *batch, err error) {
	l.failures.Add(1)
	if b.wasNotRun() {
		err = notApplied(err)
	}
	b.finish(err)
}

func (l *lane) describe(err error) error {
	if advice := l.store.target.advice(err); advice != "" {
		return fmt.Errorf("redis at %s: %s (%w)", l.name, advice, err)
	}
	return fmt.Errorf("redis at %s: %w", l.name, err)
}

// waitOutOutage is the open breaker. No check serves as a probe, so none waits.
func (l *lane) waitOutOutage(closing context.Context, cause error) {
	l.queue.down.Store(new(notApplied(cause)))
	l.queue.failAll(l.queue.refusal())
	for closing.Err() == nil && !l.answers(closing) {
		l.failures.Add(1)
		_ = timing.Sleep(closing, probeInterval)
	}
	l.queue.down.Store(nil)
}

func (l *lane) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, l.store.timeout)
	defer cancel()
	return l.probe(ctx) == nil
}
