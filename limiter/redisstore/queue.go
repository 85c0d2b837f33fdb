package redisstore

import (
	"context"
	"errors"
	"sync"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// maxWaiting bounds the queue at what Redis clears in a fraction of a second.
const maxWaiting = 16_384

var errClosed = errors.New("the Redis store is closed")

// waiter is a check on its way to Redis. It owns a copy of the operation, so
// that its caller can leave at any time.
type waiter struct {
	abandoned <-chan struct{}
	op        kernel.Op
	done      chan error
}

var waiters = sync.Pool{New: func() any { return &waiter{done: make(chan error, 1)} }}

func newWaiter(ctx context.Context, op *kernel.Op) *waiter {
	w := waiters.Get().(*waiter)
	w.abandoned = ctx.Done()
	w.op.CopyFrom(op)
	return w
}

func (w *waiter) release() {
	waiters.Put(w)
}

func (w *waiter) isAbandoned() bool {
	select {
	case <-w.abandoned:
		return true
	default:
		return false
	}
}

// queue hands waiters to the one goroutine that sends, in order of arrival.
type queue struct {
	mu       sync.Mutex
	filled   sync.Cond
	waiting  []*waiter
	capacity int
	closed   bool
}

func newQueue() *queue {
	q := &queue{capacity: maxWaiting}
	q.filled.L = &q.mu
	return q
}

func (q *queue) push(w *waiter) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return errClosed
	case len(q.waiting) >= q.capacity:
		return limiter.ErrOverloaded
	}
	q.waiting = append(q.waiting, w)
	q.filled.Signal()
	return nil
}

// popInto fills b with as many waiters as fit, at least one. It reports whether
// it had to wait for the first, and returns open false once closed and empty.
func (q *queue) popInto(b *batch) (idled, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	b.reset()
	for len(b.waiters) == 0 {
		for len(q.waiting) == 0 {
			if q.closed {
				return idled, false
			}
			idled = true
			q.filled.Wait()
		}
		taken := 0
		for _, w := range q.waiting {
			if !w.isAbandoned() && !b.add(w) {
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

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.filled.Signal()
}
