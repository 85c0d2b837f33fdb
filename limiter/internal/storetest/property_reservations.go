package storetest

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/quotaline/quotaline/limiter"
)

// allowedCheck is what a timeline remembers of a check that was charged.
type allowedCheck struct {
	request     limiter.Request
	reservation *limiter.Reservation
	charges     []*charge // for each model
	at, expires int64
	settled     bool
}

func drawTTL(t *rapid.T) time.Duration {
	return time.Millisecond * time.Duration(rapid.OneOf(
		rapid.Int64Range(1, 20), rapid.Int64Range(1, 60_000), rapid.Just(limiter.MaxTTL.Milliseconds()),
	).Draw(t, "ttl"))
}

func (tl *timeline) charge(t *rapid.T, request limiter.Request, decision *limiter.Decision) {
	now, reserves := tl.now(), request.Reserve
	check := &allowedCheck{request: request, reservation: decision.Reservation, at: now, expires: now + request.TTL.Milliseconds()}
	for _, m := range tl.models {
		check.charges = append(check.charges, m.charge(now, m.amount(request), check.expires))
		reserves = reserves || m.rule.Algorithm == limiter.Concurrency
	}
	require.Equal(t, reserves, decision.Reservation != nil)
	tl.allowed = append(tl.allowed, check)
}

// drawAllowed picks an earlier check that matches, and favours recent ones.
func (tl *timeline) drawAllowed(t *rapid.T, matches func(*allowedCheck) bool) (*allowedCheck, bool) {
	candidates := slices.DeleteFunc(slices.Clone(tl.allowed), func(c *allowedCheck) bool { return !matches(c) })
	if len(candidates) == 0 {
		return nil, false
	}
	slices.Reverse(candidates)
	return rapid.SampledFrom(candidates).Draw(t, "check"), true
}

func isReserved(c *allowedCheck) bool { return c.reservation != nil }

func (tl *timeline) settle(t *rapid.T) {
	check, found := tl.drawAllowed(t, isReserved)
	if !found {
		return
	}
	now, final := tl.now(), limiter.Final{Units: map[string]int64{}}
	for _, m := range tl.models {
		// The model does not implement kernel.MaxUsed, so usage must stay below it.
		if m.used(now) <= 2*limiter.MaxAmount && rapid.IntRange(0, 4).Draw(t, "left out") < 4 {
			final.Units[m.rule.Name] = drawAmount(t, m) * rapid.Int64Range(0, 1).Draw(t, "spent")
		}
	}
	if amount, given := final.Units[tl.models[0].rule.Name]; given {
		final.Cost = &amount
	}
	settlement, err := tl.limiter.Settle(tl.ctx, check.reservation, final)
	if now >= check.expires+time.Hour.Milliseconds() {
		require.ErrorIs(t, err, limiter.ErrExpired)
		return
	}
	require.NoError(t, err)
	require.Equal(t, check.settled, settlement.Replayed)
	for i, m := range tl.models {
		if amount, given := final.Units[m.rule.Name]; !check.settled && (given || m.rule.Algorithm == limiter.Concurrency) {
			m.settle(check.charges[i], now, amount)
		}
	}
	check.settled = true
}

func (tl *timeline) extend(t *rapid.T) {
	check, found := tl.drawAllowed(t, isReserved)
	if !found {
		return
	}
	now, ttl := tl.now(), drawTTL(t)
	held, err := tl.limiter.Extend(tl.ctx, check.reservation, ttl)
	if check.settled || now >= check.expires {
		require.ErrorIs(t, err, limiter.ErrExpired)
		return
	}
	require.NoError(t, err)
	check.expires = max(check.expires, now+ttl.Milliseconds())
	require.Equal(t, check.expires-now, held.Milliseconds())
	for i, m := range tl.models {
		if m.rule.Algorithm == limiter.Concurrency {
			check.charges[i].until = check.expires
		}
	}
}

func (tl *timeline) repeat(t *rapid.T) {
	check, found := tl.drawAllowed(t, func(c *allowedCheck) bool {
		return c.request.IdempotencyKey != "" && tl.now() < c.at+5*time.Minute.Milliseconds()
	})
	if !found {
		return
	}
	decision, err := tl.limiter.Check(tl.ctx, check.request)
	require.NoError(t, err)
	require.True(t, decision.Allowed && decision.Replayed)
	require.Equal(t, check.reservation, decision.Reservation)
	tl.compare(t, decision.Rules)
}
