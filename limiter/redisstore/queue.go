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

// queue holds the waiters of one server, in order of arrival. One goroutine at a time has the
// turn to send them.
type queue struct {
	mu        sync.Mutex
	changed   sync.Cond
	waiting   []*waiter
	capacity  int
	closed    bool
	turnTaken bool
	down      atomic.Pointer[error] // set while the circuit breaker is open
}

func newQueue() *queue {
	q := &queue{capacity: maxWaiting}
	q.changed.L = &q.mu
	return q
}

// push leaves the sending to the shard's worker.
func (q *queue) push(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.admit(w) && !q.turnTaken {
		q.changed.Signal()
	}
}

// pushAndTakeTurn gives the caller the turn if the server is idle, and reports whether it did.
func (q *queue) pushAndTakeTurn(w *waiter) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	isIdle := !q.turnTaken && len(q.waiting) == 0
	if !q.admit(w) || !isIdle {
		return false
	}
	q.turnTaken = true
	return true
}

// admit appends a waiter, or else answers it with an error.
func (q *queue) admit(w *waiter) bool {
	switch down := q.downError(); {
	case q.closed:
		w.done <- errClosed
	case down != nil:
		w.done <- down
	case len(q.waiting) >= q.capacity:
		w.done <- errOverloaded
	default:
		q.waiting = append(q.waiting, w)
		return true
	}
	return false
}

// awaitTurn takes the turn once there are waiters. It returns false once the queue is closed and empty.
func (q *queue) awaitTurn() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.turnTaken || (len(q.waiting) == 0 && !q.closed) {
		q.changed.Wait()
	}
	q.turnTaken = len(q.waiting) > 0
	return q.turnTaken
}

func (q *queue) endTurn() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.turnTaken = false
	if len(q.waiting) > 0 || q.closed {
		q.changed.Signal()
	}
}

// downError returns nil unless the server counts as down.
func (q *queue) downError() error {
	if down := q.down.Load(); down != nil {
		return *down
	}
	return nil
}

// popInto fills p with as many waiters as fit. It answers those that were cancelled, so p may stay empty.
func (q *queue) popInto(p *pipeline) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p.reset()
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
	q.changed.Signal()
}
