package kernel

// MaxRefunded caps a fixed window's refunded total, which Redis stores in six bytes.
const MaxRefunded = 1 << 47

// State is what a store keeps for a counter. None of it depends on the limit, so
// changing a limit keeps what was spent.
type State struct {
	// Expires is the time from which the state counts as empty.
	Expires int64
	// Used is the amount in the current window or in the log, the number of slots
	// held, or the number of tokens that a bucket has yet to refill.
	Used int64
	// Every algorithm is stored in the same four numbers, so the meaning of these two
	// depends on the counter's kind. Each meaning has its own accessor below.
	timestamp, aux int64
}

// WindowEnd returns when a fixed or sliding window ends.
func (s State) WindowEnd() int64 { return s.timestamp }

// lastRefill returns when a bucket was last refilled.
func (s State) lastRefill() int64 { return s.timestamp }

// nextEntryAt returns the time that a log gives its next entry, which keeps it sorted.
func (s State) nextEntryAt() int64 { return s.timestamp }

// readAt returns when a Concurrency counter's slots were counted.
func (s State) readAt() int64 { return s.timestamp }

// Refunded returns the total refunded in a fixed window. It only grows.
func (s State) Refunded() int64 { return s.aux }

// previousUsed returns what a sliding window used in the window before the current one.
func (s State) previousUsed() int64 { return s.aux }

// refillProgress returns how much of a bucket's next token has refilled, in units of 1/Window.
func (s State) refillProgress() int64 { return s.aux }

// fitsAt returns when a log will have room for the counter's Amount, or 0 if it has room now.
func (s State) fitsAt() int64 { return s.aux }

// Charged returns the total charged in a fixed window, before refunds. It only grows.
func (s State) Charged() int64 { return s.Used + s.Refunded() }

// NewState builds a state from the four numbers that a store keeps.
func NewState(expires, timestamp, used, aux int64) State {
	return State{Expires: expires, timestamp: timestamp, Used: used, aux: aux}
}

// QuotaState returns the state of a fixed window with the given totals.
func QuotaState(windowEnd, used, refunded int64) State {
	return State{Expires: windowEnd, timestamp: windowEnd, Used: used, aux: refunded}
}

// StateAt returns the state of a Concurrency counter, or of an empty log, at a time.
func StateAt(now, used int64) State { return State{timestamp: now, Used: used} }

// WasRewound reports whether [Counter.Advance] moved the state back from the stored
// one, because the clock stepped back. The store must then save the new state.
func (s State) WasRewound(stored State) bool { return s.timestamp < stored.timestamp }

// WithFitAtExpiry returns a log's state in which the amount fits only once the log is empty.
func (s State) WithFitAtExpiry() State {
	s.aux = s.Expires
	return s
}

func (s State) withRefund(amount int64) State {
	s.Used -= amount
	s.aux = min(s.Refunded()+amount, MaxRefunded)
	return s
}

func (s State) movedTo(timestamp int64) State {
	return NewState(s.Expires+timestamp-s.timestamp, timestamp, s.Used, s.aux)
}

// MergeQuota combines a quota's advanced state with a saved copy. The charged and
// refunded totals only grow, so the larger of each is the more recent.
//
// The two periods end at different times only if the calendar has changed. If just
// one state then has usage, it wins, because the other's period was abandoned early.
// Otherwise the state that has charged more decides when the period ends.
func MergeQuota(s, saved State) State {
	if s.WindowEnd() != saved.WindowEnd() && (s.Used == 0) != (saved.Used == 0) {
		if s.Used == 0 {
			s = saved
		}
		return QuotaState(s.WindowEnd(), s.Used, s.Refunded())
	}
	refunded := max(s.Refunded(), saved.Refunded())
	if saved.Charged() > s.Charged() {
		s = saved
	}
	return QuotaState(s.WindowEnd(), s.Charged()-refunded, refunded)
}
