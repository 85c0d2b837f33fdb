package express

import (
	"context"
	"errors"
	"os"
	"time"
)

// watchAfter is how long a request runs before its connection is watched. Nearly
// all are answered sooner, and so cost no goroutine.
const watchAfter = 10 * time.Millisecond

// departure ends a connection's context when its client leaves during a request.
type departure struct {
	ctx     context.Context
	leave   context.CancelFunc
	timer   *time.Timer
	watched chan struct{}

	early    [1]byte
	hasEarly bool
}

func (c *connection) expectDeparture() {
	c.ctx, c.leave = context.WithCancel(context.Background())
	c.watched = make(chan struct{})
	c.timer = time.AfterFunc(time.Hour, c.watch)
	c.timer.Stop()
}

// watch keeps what it reads, which is the start of the next request.
func (c *connection) watch() {
	n, err := c.Conn.Read(c.early[:])
	if c.hasEarly = n > 0; err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.leave()
	}
	c.watched <- struct{}{}
}

func (c *connection) stopWatching() {
	if c.timer.Stop() {
		return
	}
	_ = c.SetReadDeadline(time.Now())
	<-c.watched
	c.renewed = time.Time{} // the deadline is due for renewal
}

// Read returns first what watch has read.
func (c *connection) Read(p []byte) (int, error) {
	if c.hasEarly && len(p) > 0 {
		c.hasEarly = false
		return copy(p, c.early[:]), nil
	}
	return c.Conn.Read(p)
}
