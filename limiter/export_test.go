package limiter

import "time"

// WithSkew sets this machine's clock wrong and leaves the store's alone.
func WithSkew(skew time.Duration) Option {
	return func(l *Limiter) { l.now = func() time.Time { return time.Now().Add(skew) } }
}

// LocalCapacity is how many subjects a limiter keeps.
const LocalCapacity = localCapacity

// Held returns how many records the limiter counts in its own memory, and how
// many wait to be sent to its store.
func (l *Limiter) Held() (records, unsent int) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	return l.memory.Len(), len(l.ledger.debts) + len(l.ledger.pledges)
}
