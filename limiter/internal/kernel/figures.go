package kernel

// Size returns the largest amount that can ever pass, which is what an answer
// reports as the limit.
func (c *Counter) Size() int64 {
	if c.Kind == Leaky {
		return c.Limit
	}
	return c.Capacity
}

// Remaining returns how much can be spent right now. It never overstates: in
// a leaky bucket it stops where the delay would pass MaxDelay.
func (c *Counter) Remaining(s State, now int64) int64 {
	remaining := c.Size() - c.Level(s, now)
	if c.Kind == Leaky {
		if c.Delay(s, now) > c.MaxDelay {
			return 0
		}
		drained, progress := mulDiv(max(c.MaxDelay-(s.Stamp-now), 0), c.Limit, c.Window)
		drained += (progress + s.Extra) / c.Window
		remaining = min(remaining, max(drained-s.Used, 0)+1)
	}
	return max(remaining, 0)
}

// ResetAt returns when the window ends, or when a log or bucket is whole again.
// Slots come back at no known time, so for leases it returns now.
func (c *Counter) ResetAt(s State, now int64) int64 {
	switch c.Kind {
	case Fixed, Sliding, Leased:
		return s.Stamp
	case Logged:
		return max(s.Expires, now)
	case Token, Leaky:
	}
	return max(c.refilledAt(s, s.Used), now)
}

// AdmitsAt returns the first moment at which a counter that refuses its amount
// will admit it, if nothing else is spent. The amount must not exceed Size.
func (c *Counter) AdmitsAt(s State) int64 {
	ceiling := c.Capacity - c.Need()
	switch c.Kind {
	case Fixed:
		return s.Stamp
	case Sliding:
		if s.Used > ceiling {
			return s.Stamp + c.Window - c.overlapBelow(ceiling, s.Used)
		}
		return s.Stamp - c.overlapBelow(ceiling-s.Used, s.Extra)
	case Logged:
		return s.Extra
	case Leased: // only a hint
		return s.Stamp + c.Window
	case Leaky:
		short := c.refilledAt(s, s.Used) - c.MaxDelay
		if s.Used <= ceiling {
			return short
		}
		return max(short, c.refilledAt(s, s.Used-ceiling))
	case Token:
	}
	return c.refilledAt(s, s.Used-ceiling)
}

// overlapBelow returns how long before a sliding window's end the amount spent
// in the window before it first weighs no more than room.
func (c *Counter) overlapBelow(room, spent int64) int64 {
	whole, rest := mulDiv(room+1, c.Window, spent)
	return whole + ceilDiv(rest, spent)
}
