package kernel

// Kind selects a counter's arithmetic.
type Kind uint8

// The kinds. Their values are known to the Lua script.
const (
	Logged Kind = iota
	Leased
	Fixed
	Sliding
	Token
	Leaky
)

// StoredApart reports whether a counter of this kind needs a record to itself.
func (k Kind) StoredApart() bool {
	return k <= Leased
}

const (
	// MaxUsed bounds what a counter holds. It is below 2^42, which the Lua
	// multiply-divide needs of its arguments.
	MaxUsed = 4_000_000_000_000
	// maxDrain, a hundred years, bounds how long a bucket remembers.
	maxDrain = 100 * 366 * 24 * 60 * 60 * 1000
)

// Counter is one rule as it applies to one check.
type Counter struct {
	ID     uint32 // tells the counters of one record apart
	Kind   Kind
	Record uint8 // index into Op.Records
	Shadow bool  // it has no say in the verdict
	Free   bool  // it is only read: it admits an Amount of 0 at once, even when used up
	// Independent says that a Shadow is charged whatever other shadows admit.
	Independent bool

	Limit    int64
	Window   int64 // of leases, the wait to suggest
	Capacity int64 // the most that may be in use at once
	MaxDelay int64 // of a leaky bucket
	// Start and End bound a quota's current period. Both are zero for windows
	// aligned to the epoch.
	Start, End int64

	Amount int64
}

// State is what a store keeps for a counter. None of it depends on the limit,
// so a changed limit keeps what was spent.
//
//	Kind     Stamp              Used                 Extra
//	Fixed    end of the window  in the window        refunded in the window
//	Sliding  end of the window  in the window        used in the one before
//	Logged   the newest entry   in the last Window   when Amount will fit, if not now
//	Leased   now                the slots held       0
//	buckets  the last refill    not yet refilled     progress of the next refill, in 1/Window
type State struct {
	Expires int64 // from then on the state is as good as none
	Stamp   int64
	Used    int64
	Extra   int64
}

// Covers reports whether the counter's period, if it has one, includes now.
func (c *Counter) Covers(now int64) bool {
	return c.End == 0 || (c.Start <= now && now < c.End)
}

// hasCalendar reports whether the counter is a quota whose period is the one that
// the subject's calendar gives now. That of a Merge has no Start, and may be any.
func (c *Counter) hasCalendar() bool {
	return c.Start != 0
}

// Advance brings a stored state up to now. It is not for kinds that are stored apart.
//
// When the clock has stepped back, a state up to one window ahead of it is
// believed, so nothing is allowed twice. One further ahead is pulled back, so
// nobody is locked out: its Stamp falls, and the store must then keep it.
func (c *Counter) Advance(s State, now int64) State {
	if c.Kind == Token || c.Kind == Leaky {
		return c.refill(s, now)
	}
	end := c.End
	if end == 0 {
		end = now - now%c.Window + c.Window
	}
	switch {
	case s.Expires <= now:
		return State{Stamp: end}
	case s.Used == 0 && c.hasCalendar(): // with nothing spent, a quota takes a new calendar at once
		return s.movedTo(end)
	case s.Stamp > end+c.Window:
		return s.movedTo(end + c.Window)
	case s.Stamp <= now: // only a sliding window outlives its end
		return State{Expires: s.Expires, Stamp: end, Extra: s.Used}
	}
	return s
}

func (c *Counter) refill(s State, now int64) State {
	switch {
	case s.Expires <= now:
		return State{Stamp: now}
	case s.Stamp > now+c.Window:
		return s.movedTo(now)
	case s.Stamp >= now:
		return s
	}
	refilled, progress := mulDiv(now-s.Stamp, c.Limit, c.Window)
	if progress += s.Extra; progress >= c.Window {
		refilled, progress = refilled+1, progress-c.Window
	}
	if refilled >= s.Used {
		return State{Stamp: now}
	}
	return State{Expires: s.Expires, Stamp: now, Used: s.Used - refilled, Extra: progress}
}

func (s State) movedTo(stamp int64) State {
	s.Expires += stamp - s.Stamp
	s.Stamp = stamp
	return s
}

// Level returns how much of the capacity is in use. A sliding window counts
// the window before it by the share of its milliseconds that still overlap,
// rounded down so that a steady client gets its whole limit.
func (c *Counter) Level(s State, now int64) int64 {
	if c.Kind != Sliding || s.Extra == 0 {
		return s.Used
	}
	weighted, _ := mulDiv(s.Extra, min(s.Stamp-now-1, c.Window), c.Window)
	return s.Used + weighted
}

// Need returns the room that the amount needs: unless it is Free, a counter that
// is used up refuses even an amount of 0.
func (c *Counter) Need() int64 {
	return max(c.Amount, 1)
}

// Admits reports whether the amount fits an advanced state.
func (c *Counter) Admits(s State, now int64) bool {
	return c.Free || (c.Level(s, now)+c.Need() <= c.Capacity && c.Delay(s, now) <= c.MaxDelay)
}

// Delay returns how long a leaky bucket holds a check back: until what went
// in before it has drained.
func (c *Counter) Delay(s State, now int64) int64 {
	if c.Kind != Leaky {
		return 0
	}
	return max(c.refilledAt(s, s.Used)-now, 0)
}

// Charge adds the amount to an advanced state.
func (c *Counter) Charge(s State) State {
	s.Used = min(s.Used+c.Amount, MaxUsed)
	s.Expires = c.expiry(s)
	return s
}

// Clear returns an advanced state with nothing used.
func (c *Counter) Clear(s State) State {
	if c.Kind == Fixed {
		return s.refunded(s.Used)
	}
	return State{Stamp: s.Stamp}
}

func (c *Counter) expiry(s State) int64 {
	switch c.Kind {
	case Fixed:
		return s.Stamp
	case Token, Leaky:
		return s.Stamp + c.refillTime(s.Used, s.Extra)
	case Sliding, Logged, Leased:
	}
	return s.Stamp + c.Window
}

// refillTime returns ⌈(tokens × Window − progress) / Limit⌉.
func (c *Counter) refillTime(tokens, progress int64) int64 {
	limit := max(c.Limit, 1)
	whole, rest := mulDiv(tokens, c.Window, limit)
	return min(whole+ceilDiv(rest-progress, limit), maxDrain)
}

// refilledAt returns when a bucket has that many tokens back. Expires caps it,
// so lowering a limit never stretches what was spent under the old one.
func (c *Counter) refilledAt(s State, tokens int64) int64 {
	return min(s.Stamp+c.refillTime(tokens, s.Extra), s.Expires)
}
