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
	refusalTTL       = 250 * time.Millisecond
	refusalCacheSize = 4096
)

// refusalCache repeats a remote store's recent refusals. It never allows a check. Each
// check hashes to one entry, which a newer refusal overwrites, so it needs no lock or clean-up.
type refusalCache struct {
	seed    maphash.Seed
	entries [refusalCacheSize]atomic.Pointer[cachedRefusal]
	// versions counts this limiter's writes, by the hash of the record's name. A refusal
	// from before a write is not repeated, because its usage and wait are out of date.
	versions [refusalCacheSize]atomic.Uint64
}

type cachedRefusal struct {
	plan *Plan
	// op has the refused Records, Counters and Now. It has States only if the plan has
	// limit changes, which need them.
	op         kernel.Op
	standings  []Standing
	version    uint64
	answeredAt time.Time // by this machine's clock, as is expiresAt
	expiresAt  time.Time
}

// refusalLookup is a check's entry in the cache, found before the store is asked.
type refusalLookup struct {
	entry   *atomic.Pointer[cachedRefusal]
	version uint64
	askedAt time.Time
}

func (c *refusalCache) lookup(op *kernel.Op, now time.Time) refusalLookup {
	var hash, version uint64
	for _, name := range op.Records {
		nameHash := maphash.Bytes(c.seed, name)
		hash = hash*31 + nameHash
		version += c.versions[nameHash%refusalCacheSize].Load()
	}
	for i := range op.Counters {
		hash = hash*31 + uint64(op.Counters[i].ID) + uint64(op.Counters[i].Amount)
	}
	return refusalLookup{entry: &c.entries[hash%refusalCacheSize], version: version, askedAt: now}
}

// invalidate drops the refusals that read any of the operation's records.
func (c *refusalCache) invalidate(op *kernel.Op) {
	for _, name := range op.Records {
		c.versions[maphash.Bytes(c.seed, name)%refusalCacheSize].Add(1)
	}
}

// save caches the store's refusal. Its TTL counts from when the store was asked and its
// waits from when the store answered, so that it expires early rather than late.
func (l refusalLookup) save(plan *Plan, e *evaluation, answeredAt time.Time) {
	op, ttl := &e.shared, refusalTTL
	standings := make([]Standing, len(op.ruleIndexes))
	for i, index := range op.ruleIndexes {
		standings[i] = e.standings[index]
		if kind := op.Counters[i].Kind; standings[i].Refuses && (kind == kernel.Concurrency || kind == kernel.Balance) {
			return // A slot may be freed, or a credit arrive, at any moment.
		}
		if wait := standings[i].RetryAfter; wait > 0 {
			ttl = min(ttl, wait-time.Millisecond) // The store's clock is rounded down to the millisecond.
		}
	}
	cached := &cachedRefusal{plan: plan, standings: standings, version: l.version, answeredAt: answeredAt, expiresAt: l.askedAt.Add(ttl)}
	cached.op = kernel.Op{Counters: slices.Clone(op.Counters), Now: op.Now}
	for _, name := range op.Records {
		cached.op.Records = append(cached.op.Records, slices.Clone(name))
	}
	if plan.hasChanges {
		cached.op.States = slices.Clone(op.States)
	}
	l.entry.Store(cached)
}

// load answers the shared operation from a valid refusal of the same check, and reports
// whether there was one.
func (l refusalLookup) load(plan *Plan, e *evaluation) bool {
	op, cached := &e.shared, l.entry.Load()
	if cached == nil || cached.plan != plan || cached.version != l.version ||
		l.askedAt.Before(cached.answeredAt) || !l.askedAt.Before(cached.expiresAt) ||
		!slices.Equal(cached.op.Counters, op.Counters) ||
		!slices.EqualFunc(cached.op.Records, op.Records, bytes.Equal) {
		return false
	}
	age := l.askedAt.Sub(cached.answeredAt).Truncate(time.Millisecond)
	e.at = time.UnixMilli(cached.op.Now).Add(age)
	for i, standing := range cached.standings {
		standing.ResetAfter = max(standing.ResetAfter-age, 0)
		standing.RetryAfter = max(standing.RetryAfter-age, 0)
		e.standings[op.ruleIndexes[i]] = standing
		e.answered |= 1 << op.ruleIndexes[i]
	}
	op.Verdict, op.Now = kernel.Refused, cached.op.Now
	op.States = append(op.States[:0], cached.op.States...)
	return true
}
