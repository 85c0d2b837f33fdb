package limiter

import "time"

// WithSkew shifts this machine's clock and leaves the store's clock unchanged.
func WithSkew(skew time.Duration) Option {
	return func(l *Limiter) { l.now = func() time.Time { return time.Now().Add(skew) } }
}

// LocalLen returns how many records the limiter counts in its own memory, and how
// many wait to be sent to its store.
func (l *Limiter) LocalLen() (records, pending int) { return l.local.Len() }
