package limiter

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const (
	refusalLifetime = 250 * time.Millisecond
	refusalSlots    = 4096
)

// refusalCache is the local pre-check. It can only refuse. Each check maps to
// one slot and a newer refusal takes it over, so it needs no lock or clean-up.
type refusalCache struct {
	seed  maphash.Seed
	slots [refusalSlots]atomic.Pointer[refusal]
	// writes counts this limiter's changes by record. A refusal from before one
	// would repeat figures, and a wait, that are known to be out of date.
	writes [refusalSlots]atomic.Uint64
}

type refusal struct {
	plan     *Plan
	question kernel.Op
	writes   uint64
	answered time.Time // by this machine's clock
	expires  time.Time
	at       time.Time // by the store's
	rules    []Standing
	states   []kernel.State // only if the plan has changes, which need them
}

// ticket is a check's place in the cache, taken before the store is asked.
type ticket struct {
	slot   *atomic.Pointer[refusal]
	writes uint64
	asked  time.Time
}

func newRefusalCache() *refusalCache {
	return &refusalCache{seed: maphash.MakeSeed()}
}

func (c *refusalCache) ticket(op *kernel.Op, now time.Time) ticket {
	var hash, writes uint64
	for _, name := range op.Records {
		record := maphash.Bytes(c.seed, name)
		hash, writes = hash*31+record, writes+c.writes[record%refusalSlots].Load()
	}
	for i := range op.Counters {
		hash = hash*31 + uint64(op.Counters[i].ID) + uint64(op.Counters[i].Amount)
	}
	return ticket{slot: &c.slots[hash%refusalSlots], writes: writes, asked: now}
}

// written drops the refusals that read any of the operation's records.
func (c *refusalCache) written(op *kernel.Op) {
	for _, name := range op.Records {
		c.writes[maphash.Bytes(c.seed, name)%refusalSlots].Add(1)
	}
}

// remember keeps the store's refusal. Its life counts from when the store was asked and
// its waits from when it answered, so that both err on the safe side.
func (t ticket) remember(plan *Plan, d *Decision, answered time.Time) {
	lifetime := refusalLifetime
	rules := make([]Standing, len(d.shared.rules))
	for i, index := range d.shared.rules {
		rules[i] = d.Rules[index]
		if rules[i].waitsForSlot() {
			return
		}
		// The store's clock is rounded down to the millisecond.
		if wait := rules[i].RetryAfter; wait > 0 {
			lifetime = min(lifetime, wait-time.Millisecond)
		}
	}
	kept := &refusal{
		plan: plan, writes: t.writes, answered: answered, expires: t.asked.Add(lifetime),
		at: d.At, rules: rules,
	}
	kept.question.CopyFrom(&d.shared.Op)
	if plan.hasChanges {
		kept.states = slices.Clone(d.shared.States)
	}
	t.slot.Store(kept)
}

// recall answers the shared part of d from a refusal of the same check, if one is still good.
func (t ticket) recall(plan *Plan, d *Decision) bool {
	kept := t.slot.Load()
	if kept == nil || kept.plan != plan || kept.writes != t.writes ||
		t.asked.Before(kept.answered) || !t.asked.Before(kept.expires) ||
		!slices.Equal(kept.question.Counters, d.shared.Counters) ||
		!slices.EqualFunc(kept.question.Records, d.shared.Records, bytes.Equal) {
		return false
	}
	age := t.asked.Sub(kept.answered).Truncate(time.Millisecond)
	d.At = kept.at.Add(age)
	for i, standing := range kept.rules {
		standing.ResetAfter = max(standing.ResetAfter-age, 0)
		standing.RetryAfter = max(standing.RetryAfter-age, 0)
		d.Rules[d.shared.rules[i]] = standing
		d.known |= 1 << d.shared.rules[i]
	}
	d.shared.Verdict, d.shared.Now = kernel.Refused, kept.question.Now
	d.shared.States = append(d.shared.States[:0], kept.states...)
	return true
}
