package limiter

import "time"

// WithSkew sets this machine's clock wrong and leaves the store's alone.
func WithSkew(skew time.Duration) Option {
	return func(l *Limiter) { l.now = func() time.Time { return time.Now().Add(skew) } }
}
