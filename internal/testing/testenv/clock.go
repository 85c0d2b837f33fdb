package testenv

import (
	"sync"
	"time"
)

// Clock is a fake clock that only the test moves. It is safe for concurrent use.
type Clock struct {
	mu  sync.Mutex
	now time.Time
}

// NewClock returns a clock that is set to an RFC 3339 time.
func NewClock(timestamp string) *Clock {
	return &Clock{now: Time(timestamp)}
}

// Time parses an RFC 3339 time, and panics on any other text.
func Time(timestamp string) time.Time {
	t, err := time.Parse(time.RFC3339, timestamp)
	if err != nil {
		panic(err)
	}
	return t
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance moves the clock by a duration, which may be negative.
func (c *Clock) Advance(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(by)
}

// Set moves the clock to an RFC 3339 time.
func (c *Clock) Set(timestamp string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = Time(timestamp)
}
