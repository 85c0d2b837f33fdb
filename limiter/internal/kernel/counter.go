package kernel

// Kind selects a counter's algorithm.
type Kind uint8

// The kinds. Those up to Balance have a record of their own.
const (
	SlidingLog Kind = iota
	Concurrency
	Balance
	FixedWindow
	SlidingWindow
	TokenBucket
	LeakyBucket
)

// HasOwnRecord reports whether a counter of this kind is stored in a record by itself.
// Counters of the other kinds share their subject's record.
func (k Kind) HasOwnRecord() bool { return k <= Balance }

// IsWindow reports whether the kind counts in windows that end at a known time.
func (k Kind) IsWindow() bool { return k == FixedWindow || k == SlidingWindow }

func (k Kind) isBucket() bool { return k == TokenBucket || k == LeakyBucket }

const (
	// MaxUsed caps a counter's usage. The script's mulDiv needs it to be below 2^42.
	MaxUsed = 4_000_000_000_000
	// MaxRefillTime caps how long a bucket takes to refill, at a hundred years.
	MaxRefillTime = 100 * 366 * 24 * 60 * 60 * 1000
)

// Counter is one rule as it applies to one check.
type Counter struct {
	ID          uint32 // unique among the counters of one record
	Kind        Kind
	Record      uint8 // an index into Op.Records
	Shadow      bool  // The counter does not affect the verdict.
	Free        bool  // The counter allows an Amount of 0 without delay, even when it is used up.
	Independent bool  // A Shadow counter is charged even if other shadows refuse.

	Limit    int64
	Window   int64 // for Concurrency, the wait to suggest after a refusal
	Capacity int64 // the most that may be in use at once
	MaxDelay int64 // only for LeakyBucket
	// Start and End bound a quota's current period. Both are zero for windows
	// aligned to the epoch.
	Start, End int64

	Amount int64
}

// Covers reports whether the counter's period, if it has one, includes now.
func (c *Counter) Covers(now int64) bool {
	return c.End == 0 || (c.Start <= now && now < c.End)
}

// hasCalendar reports whether the counter is a quota whose period comes from the
// subject's current calendar. A Merge has no Start, since its period may be outdated.
func (c *Counter) hasCalendar() bool { return c.Start != 0 }

// Advance brings a stored state up to now. The kind must not have its own record.
//
// If the clock has stepped back, a state up to one window ahead is kept, so that
// nothing is allowed twice. A state further ahead is moved back, so that nobody is
// locked out: see [State.WasRewound].
func (c *Counter) Advance(s State, now int64) State {
	if c.Kind.isBucket() {
		return c.refill(s, now)
	}
	end := c.End
	if end == 0 {
		end = now - now%c.Window + c.Window
	}
	switch {
	case s.Expires <= now:
		return State{timestamp: end}
	case s.Used == 0 && c.hasCalendar(): // An unused quota follows a new calendar at once.
		return s.movedTo(end)
	case s.WindowEnd() > end+c.Window:
		return s.movedTo(end + c.Window)
	case s.WindowEnd() <= now: // Only a sliding window outlives its end, as the previous window.
		return State{Expires: s.Expires, timestamp: end, aux: s.Used}
	}
	return s
}

func (c *Counter) refill(s State, now int64) State {
	switch {
	case s.Expires <= now:
		return State{timestamp: now}
	case s.lastRefill() > now+c.Window:
		return s.movedTo(now)
	case s.lastRefill() >= now:
		return s
	}
	refilled, progress := mulDiv(now-s.lastRefill(), c.Limit, c.Window)
	progress += s.refillProgress()
	if progress >= c.Window {
		refilled, progress = refilled+1, progress-c.Window
	}
	if refilled >= s.Used {
		return State{timestamp: now}
	}
	return NewState(s.Expires, now, s.Used-refilled, progress)
}

// Level returns how much of the capacity is in use. A sliding window adds the
// previous window, weighted by the share of its milliseconds that still overlap.
// That part is rounded down, so that a steady client gets its full limit.
func (c *Counter) Level(s State, now int64) int64 {
	if c.Kind != SlidingWindow || s.previousUsed() == 0 {
		return s.Used
	}
	weighted, _ := mulDiv(s.previousUsed(), min(s.WindowEnd()-now-1, c.Window), c.Window)
	return s.Used + weighted
}

// Required returns the capacity that the amount needs. It is at least 1, because a
// counter that is used up refuses even an amount of 0, unless it is Free.
func (c *Counter) Required() int64 { return max(c.Amount, 1) }

// Allows reports whether the amount fits an advanced state.
func (c *Counter) Allows(s State, now int64) bool {
	if c.Kind == Balance {
		return s.Used+c.Required() <= s.Granted()
	}
	return c.Free || (c.Level(s, now)+c.Required() <= c.Capacity && c.Delay(s, now) <= c.MaxDelay)
}

// Delay returns how long a leaky bucket delays a check: until earlier charges have drained.
func (c *Counter) Delay(s State, now int64) int64 {
	if c.Kind != LeakyBucket {
		return 0
	}
	return max(c.refilledAt(s, s.Used)-now, 0)
}

// Charge adds the amount to an advanced state.
func (c *Counter) Charge(s State) State {
	if c.Kind == Balance {
		return s.withSpend(c.Amount)
	}
	s.Used = min(s.Used+c.Amount, MaxUsed)
	s.Expires = c.Expiry(s)
	return s
}

// Clear returns an advanced state with nothing used.
func (c *Counter) Clear(s State) State {
	if c.Kind == FixedWindow {
		return s.withRefund(s.Used)
	}
	return State{timestamp: s.timestamp}
}

// Expiry returns when the usage in an advanced state stops counting.
func (c *Counter) Expiry(s State) int64 {
	switch c.Kind {
	case FixedWindow:
		return s.WindowEnd()
	case TokenBucket, LeakyBucket:
		return s.lastRefill() + c.refillTime(s.Used, s.refillProgress())
	default:
		return s.timestamp + c.Window
	}
}

// refillTime returns ⌈(tokens × Window − progress) / Limit⌉.
func (c *Counter) refillTime(tokens, progress int64) int64 {
	limit := max(c.Limit, 1)
	quotient, remainder := mulDiv(tokens, c.Window, limit)
	return min(quotient+ceilDiv(remainder-progress, limit), MaxRefillTime)
}

// refilledAt returns when a bucket has that many tokens back. The result is capped at
// Expires, so that lowering a limit never prolongs what was spent under the old one.
func (c *Counter) refilledAt(s State, tokens int64) int64 {
	return min(s.lastRefill()+c.refillTime(tokens, s.refillProgress()), s.Expires)
}
