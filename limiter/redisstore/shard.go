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
	// breakerThreshold is how many failed calls in a row open the circuit breaker. It counts
	// calls, not checks, and times each from when it is sent, so a long queue cannot open it.
	breakerThreshold = 3
	probeInterval    = 100 * time.Millisecond
)

// shard is the connection to one server: a queue, and what sends from it.
type shard struct {
	store   *Store
	name    string
	client  *redis.Client
	cluster *cluster // nil unless the server is part of a cluster
	queue   *queue
	// failures only grows, so that a long job can tell whether anything failed meanwhile.
	failures atomic.Int64
	unused   atomic.Bool // The server had no hash slots at the cluster's last refresh.
	// markerRenewedAt is when the restore marker's expiry was last put off, in Unix seconds.
	markerRenewedAt atomic.Int64

	// These belong to the goroutine that has the queue's turn.
	next        pipeline
	failedCalls int // in a row
	// inheritedDeadline is set if operations queued behind a failed call. They have already
	// waited, so they share that call's deadline instead of getting a new one.
	inheritedDeadline time.Time

	closing    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

func newShard(store *Store, name string, client *redis.Client, cluster *cluster) *shard {
	sh := &shard{store: store, name: name, client: client, cluster: cluster, queue: newQueue()}
	sh.closing, sh.stop = context.WithCancel(context.Background())
	sh.background.Go(sh.runWorker)
	return sh
}

func (sh *shard) close() error {
	sh.queue.close()
	sh.stop()
	sh.background.Wait()
	return sh.client.Close()
}

// apply waits for an operation's answer. If the server is idle the caller sends the call itself,
// because waking the worker, and being woken by it, would add a tenth to the wait.
func (sh *shard) apply(w *waiter) error {
	if sh.queue.pushAndTakeTurn(w) {
		sh.sendWaiting()
	}
	return w.wait()
}

// runWorker sends the operations that arrive during another call.
func (sh *shard) runWorker() {
	for sh.queue.awaitTurn() {
		sh.sendWaiting()
	}
}

// sendWaiting sends one pipeline with the operations that are waiting, and ends the caller's turn.
func (sh *shard) sendWaiting() {
	defer sh.queue.endTurn()
	deadline := sh.inheritedDeadline
	if deadline.IsZero() {
		deadline = time.Now().Add(sh.store.timeout)
	}
	sh.inheritedDeadline = time.Time{}
	sh.queue.popInto(&sh.next)
	if sh.next.operations == 0 {
		return
	}
	err := sh.send(&sh.next, deadline)
	if err == nil {
		sh.failedCalls = 0
		return
	}
	sh.failedCalls++
	switch {
	case sh.failedCalls >= breakerThreshold:
		sh.failedCalls = 0
		sh.openBreaker(err)
	case !time.Now().Before(deadline):
		sh.queue.failAll(notApplied(err))
	case sh.queue.len() > 0:
		sh.inheritedDeadline = deadline
	}
}

// send executes a pipeline and answers its waiters. It returns an error only if the
// server neither answered nor redirected any batch.
func (sh *shard) send(p *pipeline, deadline time.Time) (failure error) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	began := time.Now()
	p.exec(ctx, sh.client, sh.store)
	took := time.Since(began)

	answered := false
	for _, b := range p.batches {
		err := b.decode()
		if err == nil {
			b.finish(nil)
		} else if sh.cluster == nil || !sh.cluster.redirect(sh, b, err) {
			failure = sh.wrapError(err)
			sh.fail(b, failure)
			continue
		}
		answered = true
	}
	sh.store.observe(Call{Server: sh.name, Operations: p.operations, Took: took, Err: failure})
	if answered {
		return nil
	}
	return failure
}

func (sh *shard) fail(b *batch, err error) {
	sh.failures.Add(1)
	if !mayHaveRun(b.main.wasWritten, b.call.Err()) {
		err = notApplied(err)
	}
	b.finish(err)
}

// wrapError adds the server's name, and advice if the URL looks wrong.
func (sh *shard) wrapError(err error) error {
	if advice := sh.store.target.advice(err); advice != "" {
		return fmt.Errorf("redis at %s: %s (%w)", sh.name, advice, err)
	}
	return fmt.Errorf("redis at %s: %w", sh.name, err)
}

// openBreaker fails every operation at once, until the server answers a probe.
// Checks are never used as probes, so none of them waits for a server that is down.
func (sh *shard) openBreaker(cause error) {
	sh.queue.down.Store(new(notApplied(cause)))
	sh.queue.failAll(sh.queue.downError())
	sh.background.Go(func() {
		for sh.closing.Err() == nil && !sh.isReachable(sh.closing) {
			sh.failures.Add(1)
			_ = timing.Sleep(sh.closing, probeInterval)
		}
		sh.queue.down.Store(nil)
	})
}

func (sh *shard) isReachable(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sh.store.timeout)
	defer cancel()
	return sh.probe(ctx) == nil
}
