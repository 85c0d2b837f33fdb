package kernel

// MaxAmount returns the largest amount that the counter can ever allow. A decision
// reports it as the limit.
func (c *Counter) MaxAmount() int64 {
	if c.Kind == LeakyBucket {
		return c.Limit
	}
	return c.Capacity
}

// Remaining returns how much can be spent right now. It never overstates: for a
// leaky bucket it counts only what would be delayed by at most MaxDelay.
func (c *Counter) Remaining(s State, now int64) int64 {
	remaining := c.MaxAmount() - c.Level(s, now)
	if c.Kind == LeakyBucket {
		if c.Delay(s, now) > c.MaxDelay {
			return 0
		}
		drained, progress := mulDiv(max(c.MaxDelay-(s.lastRefill()-now), 0), c.Limit, c.Window)
		drained += (progress + s.refillProgress()) / c.Window
		remaining = min(remaining, max(drained-s.Used, 0)+1)
	}
	return max(remaining, 0)
}

// ResetAt returns when the window ends, or when a log or bucket is fully available
// again. Slots are freed at no known time, and a balance never resets, so for those it returns now.
func (c *Counter) ResetAt(s State, now int64) int64 {
	switch c.Kind {
	case FixedWindow, SlidingWindow:
		return s.WindowEnd()
	case Concurrency:
		return s.readAt()
	case Balance:
		return now
	case SlidingLog:
		return max(s.Expires, now)
	case TokenBucket, LeakyBucket:
	}
	return max(c.refilledAt(s, s.Used), now)
}

// AllowsAt returns the first moment at which a counter that refuses its amount will
// allow it, if nothing else is spent. The amount must not exceed MaxAmount, and the
// counter must not be a Balance.
func (c *Counter) AllowsAt(s State) int64 {
	maxLevel := c.Capacity - c.Required()
	switch c.Kind {
	case FixedWindow:
		return s.WindowEnd()
	case SlidingWindow:
		if s.Used > maxLevel {
			return s.WindowEnd() + c.Window - c.maxOverlap(s.Used, maxLevel)
		}
		return s.WindowEnd() - c.maxOverlap(s.previousUsed(), maxLevel-s.Used)
	case SlidingLog:
		return s.fitsAt()
	case Concurrency: // This is only a hint.
		return s.readAt() + c.Window
	case LeakyBucket:
		withinMaxDelayAt := c.refilledAt(s, s.Used) - c.MaxDelay
		if s.Used <= maxLevel {
			return withinMaxDelayAt
		}
		return max(withinMaxDelayAt, c.refilledAt(s, s.Used-maxLevel))
	case TokenBucket, Balance:
	}
	return c.refilledAt(s, s.Used-maxLevel)
}

// maxOverlap returns how long before a sliding window's end the weighted usage of
// the previous window first falls to maxWeight.
func (c *Counter) maxOverlap(previousUsed, maxWeight int64) int64 {
	quotient, remainder := mulDiv(maxWeight+1, c.Window, previousUsed)
	return quotient + ceilDiv(remainder, previousUsed)
}
