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

// maxWaiting bounds a queue at what Redis clears in a fraction of a second.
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
	// redirected is when a cluster first sent it elsewhere.
	redirected time.Time
}

// destination is what the operations of one script call must have in common.
type destination struct {
	slot uint16
	// asking says that the slot is moving to this server.
	asking bool
}

var waiters = sync.Pool{New: func() any { return &waiter{done: make(chan error, 1)} }}

func newWaiter(ctx context.Context, op *kernel.Op, slot uint16) *waiter {
	w := waiters.Get().(*waiter)
	w.ctx, w.op, w.slot = ctx, op, slot
	return w
}

func (w *waiter) wait() error {
	err := <-w.done
	*w = waiter{done: w.done}
	waiters.Put(w)
	return err
}

// queue hands waiters to the one goroutine that sends, in order of arrival.
type queue struct {
	mu       sync.Mutex
	filled   sync.Cond
	waiting  []*waiter
	capacity int
	closed   bool
	down     atomic.Pointer[error]
}

func newQueue() *queue {
	q := &queue{capacity: maxWaiting}
	q.filled.L = &q.mu
	return q
}

func (q *queue) push(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch down := q.refusal(); {
	case q.closed:
		w.done <- errClosed
	case down != nil:
		w.done <- down
	case len(q.waiting) >= q.capacity:
		w.done <- errOverloaded
	default:
		q.waiting = append(q.waiting, w)
		q.filled.Signal()
	}
}

// refusal returns why the server is down, if it is.
func (q *queue) refusal() error {
	if down := q.down.Load(); down != nil {
		return *down
	}
	return nil
}

// popInto fills f with as many waiters as fit, at least one. It reports whether
// it had to wait for the first, and returns open false once closed and empty.
func (q *queue) popInto(f *flight) (idled, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f.reset()
	for f.operations == 0 {
		for len(q.waiting) == 0 {
			if q.closed {
				return idled, false
			}
			idled = true
			q.filled.Wait()
		}
		taken := 0
		for _, w := range q.waiting {
			if gone := w.ctx.Err(); gone != nil {
				w.done <- notApplied(gone)
			} else if !f.add(w) {
				break
			}
			taken++
		}
		q.waiting = append(q.waiting[:0], q.waiting[taken:]...)
	}
	return idled, true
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
	q.filled.Signal()
}
