package redisstore

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// maxWaiting limits a queue to what Redis can process in a fraction of a second.
const maxWaiting = 16_384

var (
	errClosed     = notApplied(kernel.ErrClosed)
	errOverloaded = notApplied(limiter.ErrOverloaded)
)

func notApplied(cause error) error {
	return fmt.Errorf("%w (%w)", cause, kernel.ErrNotApplied)
}

// waiter is an operation on its way to Redis. It gets exactly one answer.
type waiter struct {
	ctx  context.Context
	op   *kernel.Op
	done chan error
	destination
	// redirectedAt is when a cluster first redirected the operation.
	redirectedAt time.Time
}

// destination is what the operations of one script call must have in common.
type destination struct {
	slot uint16 // the cluster's hash slot
	// asking says that the slot is migrating to this server, so the call needs ASKING.
	asking bool
}

var waiters = sync.Pool{New: func() any { return &waiter{done: make(chan error, 1)} }}

func (w *waiter) wait() error {
	err := <-w.done
	*w = waiter{done: w.done}
	waiters.Put(w)
	return err
}

// queue hands waiters to a shard's worker, in order of arrival.
type queue struct {
	mu       sync.Mutex
	nonEmpty sync.Cond
	waiting  []*waiter
	capacity int
	closed   bool
	down     atomic.Pointer[error] // set while the circuit breaker is open
}

func newQueue() *queue {
	q := &queue{capacity: maxWaiting}
	q.nonEmpty.L = &q.mu
	return q
}

func (q *queue) push(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch down := q.downError(); {
	case q.closed:
		w.done <- errClosed
	case down != nil:
		w.done <- down
	case len(q.waiting) >= q.capacity:
		w.done <- errOverloaded
	default:
		q.waiting = append(q.waiting, w)
		q.nonEmpty.Signal()
	}
}

// downError returns nil unless the server counts as down.
func (q *queue) downError() error {
	if down := q.down.Load(); down != nil {
		return *down
	}
	return nil
}

// popInto fills p with as many waiters as fit, and at least one. It reports whether it had
// to wait for the first. Once the queue is closed and empty, open is false.
func (q *queue) popInto(p *pipeline) (wasIdle, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p.reset()
	for p.operations == 0 {
		for len(q.waiting) == 0 {
			if q.closed {
				return wasIdle, false
			}
			wasIdle = true
			q.nonEmpty.Wait()
		}
		taken := 0
		for _, w := range q.waiting {
			if err := w.ctx.Err(); err != nil {
				w.done <- notApplied(err)
			} else if !p.add(w) {
				break
			}
			taken++
		}
		q.waiting = append(q.waiting[:0], q.waiting[taken:]...)
	}
	return wasIdle, true
}

func (q *queue) failAll(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range q.waiting {
		w.done <- err
	}
	q.waiting = q.waiting[:0]
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.nonEmpty.Signal()
}
