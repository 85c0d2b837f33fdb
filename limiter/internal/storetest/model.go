package storetest

import (
	"math/big"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// model is a naive implementation of one rule for one subject. It keeps every charge,
// and recomputes each answer from them in rational numbers.
type model struct {
	rule    limiter.Rule
	charges []*charge
}

type charge struct {
	at, amount int64
	// until is when a slot is freed, or when a bucket would have refilled after this charge.
	until int64
}

func (m *model) isBucket() bool {
	return m.rule.Algorithm == limiter.TokenBucket || m.rule.Algorithm == limiter.LeakyBucket
}

func (m *model) charge(now, amount, expires int64) *charge {
	c := &charge{at: now, amount: amount, until: expires}
	m.charges = append(m.charges, c)
	if m.isBucket() {
		c.until = now + m.drainTime(now)
	}
	return c
}

// settle changes the original charge, as if it had always been smaller. A bucket gets a
// separate refund instead, because what it has already refilled must not be returned twice.
func (m *model) settle(c *charge, now, final int64) {
	switch {
	case m.rule.Algorithm == limiter.Concurrency:
		c.until = min(c.until, now)
	case final >= c.amount:
		m.charge(now, final-c.amount, 0)
	case m.isBucket():
		m.charge(now, -min(c.amount-final, floor(fraction(max(c.until-now, 0), m.rule.Limit, m.window()))), 0)
	default:
		c.amount = final
	}
}

func (m *model) slotsHeld(now int64) (held int64) {
	for _, c := range m.charges {
		if now < c.until {
			held++
		}
	}
	return held
}

func (m *model) window() int64 { return m.rule.Window.Milliseconds() }

// size is the largest amount that can ever pass.
func (m *model) size() int64 {
	if m.rule.Burst > 0 && m.rule.Limit > 0 {
		return m.rule.Burst
	}
	return m.rule.Limit
}

func (m *model) spentBetween(from, before int64) (sum int64) {
	for _, c := range m.charges {
		if from <= c.at && c.at < before {
			sum += c.amount
		}
	}
	return sum
}

func (m *model) windowStart(now int64) int64 {
	t := time.UnixMilli(now).UTC()
	switch m.rule.Period {
	case limiter.Day:
		return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).UnixMilli()
	case limiter.Month:
		return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	}
	return now / m.window() * m.window()
}

// level returns what is in a bucket that has drained evenly since each charge. It sums in
// whole units of 1/window, because reducing a fraction for every charge is slow.
func (m *model) level(now int64) *big.Rat {
	var level, factor, product big.Int
	limit, window, last := big.NewInt(m.rule.Limit), big.NewInt(m.window()), int64(0)
	for _, c := range append(slices.Clip(m.charges), &charge{at: now}) {
		level.Sub(&level, product.Mul(factor.SetInt64(c.at-last), limit))
		if level.Sign() < 0 {
			level.SetInt64(0)
		}
		level.Add(&level, product.Mul(factor.SetInt64(c.amount), window))
		last = c.at
	}
	return new(big.Rat).SetFrac(&level, window)
}

func (m *model) used(now int64) int64 {
	switch m.rule.Algorithm {
	case limiter.SlidingLog:
		return m.spentBetween(now-m.window()+1, now+1)
	case limiter.SlidingWindow:
		start := m.windowStart(now)
		overlap := start - (now - m.window() + 1)
		return m.spentBetween(start, now+1) + floor(fraction(m.spentBetween(start-m.window(), start), overlap, m.window()))
	case limiter.TokenBucket, limiter.LeakyBucket:
		return ceil(m.level(now))
	case limiter.Concurrency:
		return m.slotsHeld(now)
	case limiter.FixedWindow:
	}
	return m.spentBetween(m.windowStart(now), now+1)
}

// isFree reports whether the check is for a route that costs the rule nothing.
func (m *model) isFree(r limiter.Request) bool {
	return m.rule.Counts == limiter.CountsCost && r.Route == freeRoute
}

func (m *model) amount(r limiter.Request) int64 {
	if m.isFree(r) {
		return 0
	}
	return r.Units[m.rule.Name]
}

func (m *model) delay(now int64) time.Duration {
	if m.rule.Algorithm != limiter.LeakyBucket || m.rule.Limit == 0 {
		return 0
	}
	return time.Duration(m.drainTime(now)) * time.Millisecond
}

func (m *model) drainTime(now int64) int64 {
	level := m.level(now)
	return ceil(level.Mul(level, big.NewRat(m.window(), m.rule.Limit)))
}

func (m *model) allows(now int64, r limiter.Request) bool {
	if m.isFree(r) {
		return m.size() > 0
	}
	amount := m.amount(r)
	if m.rule.Algorithm == limiter.LeakyBucket {
		return max(amount, 1) <= m.size() && m.delay(now) <= m.rule.MaxDelay
	}
	return m.used(now)+max(amount, 1) <= m.size()
}

func (m *model) remaining(now int64) int64 {
	remaining := m.size() - m.used(now)
	if m.rule.Algorithm == limiter.LeakyBucket {
		room := fraction(m.rule.MaxDelay.Milliseconds(), m.rule.Limit, m.window())
		remaining = min(remaining, floor(room.Sub(room, m.level(now)))+1)
	}
	return max(remaining, 0)
}

// isReset reports whether the window that contained the time from has ended by now, or the
// log or bucket is empty.
func (m *model) isReset(from, now int64) bool {
	if m.rule.Algorithm == limiter.FixedWindow || m.rule.Algorithm == limiter.SlidingWindow {
		return m.windowStart(now) != m.windowStart(from)
	}
	return m.used(now) == 0
}

func fraction(a, b, divisor int64) *big.Rat {
	product := big.NewRat(a, divisor)
	return product.Mul(product, big.NewRat(b, 1))
}

func floor(r *big.Rat) int64 {
	return new(big.Int).Div(r.Num(), r.Denom()).Int64()
}

func ceil(r *big.Rat) int64 {
	return -floor(new(big.Rat).Neg(r))
}
