// Package local counts in one instance's memory, and later tells the shared store
// what was allowed there. It works on kernel operations, and knows nothing of plans,
// requests or decisions. The limiter uses it in four cases:
//
//   - A divided rule is counted only here, against this instance's share.
//   - A synced rule is counted here, and its amounts become pending charges. A
//     background flush adds them to the store and copies the store's totals back.
//   - During an outage, the amounts that quotas allow become pending charges too.
//     Requests allowed during an outage are not charged to other rules afterwards.
//   - So do the amounts of a meter, for any check that was allowed without the store.
//
// An instance that stops during an outage hands over the pending charges of its quotas and meters
// with [Counters.TakeDeferred]. Times are Unix milliseconds.
package local

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// Capacity is the most records that are counted in memory. It also bounds each kind of
// pending charge: see [pendingCharges].
const Capacity = 250_000

// Backend is how [Counters] reaches the shared store.
type Backend struct {
	// ApplyAll applies operations to the store, and returns an error or nil for each.
	ApplyAll func(ctx context.Context, ops []*kernel.Op) []error
	// Restored returns a function that reports whether a record's quotas may be charged.
	// A charge made before a restore would be lost, since a restore keeps the larger total.
	Restored func(ctx context.Context) func(record []byte) bool
	// QuotaCharged receives a quota's state after a pending charge has reached the store.
	QuotaCharged func(quota Quota, state kernel.State, now int64)
}

// Quota describes a quota's subject and rule. This package only stores it and passes
// it back. Its JSON is part of a saved pending charge.
type Quota struct {
	Account string `json:"-"`
	Key     string `json:"key,omitempty"`
	Rule    string `json:"rule"`
	Period  string `json:"period"`
	Per     string `json:"per"`
	IsMoney bool   `json:"money,omitempty"`
	By      string `json:"by,omitempty"`
	Label   string `json:"label,omitempty"`
	Limit   int64  `json:"limit"`
	Shadow  bool   `json:"shadow,omitempty"`
}

// Counters holds an instance's local counters and pending charges. It is safe for
// concurrent use. It has no timer or goroutine while nothing is pending, so it needs no closing.
type Counters struct {
	backend    Backend
	memory     *memstore.Store
	clock      func() time.Time
	tracksSkew bool
	skew       atomic.Int64 // how far the store's clock is ahead of clock

	flushMu sync.Mutex // held for the whole of a flush; lock it before mu

	mu         sync.Mutex // guards pending and flushTimer
	pending    pendingCharges
	flushTimer *time.Timer // set while a flush is scheduled or running
	lastFlush  time.Time   // used only by the timer's function
}

// New returns empty counters. Set tracksSkew if the store has a clock of its own.
func New(backend Backend, clock func() time.Time, tracksSkew bool) *Counters {
	return &Counters{
		backend: backend, clock: clock, tracksSkew: tracksSkew, lastFlush: clock(),
		memory:  memstore.New(memstore.WithCapacity(Capacity)),
		pending: newPendingCharges(),
	}
}

// Now estimates the store's time, so that local windows line up with the store's.
func (c *Counters) Now() int64 {
	return c.clock().UnixMilli() + c.skew.Load()
}

// Apply applies an operation to the local counters, at op.Now. A Set also discards the
// counter's pending charge, and an Extend holds an offline reservation's charges for longer.
func (c *Counters) Apply(op *kernel.Op) {
	if op.Verb.IsCheck() {
		c.applyToMemory(op)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.applyToMemory(op)
	if op.Verb == kernel.Set {
		c.pending.clear(op.Records[0], op.Counters[0].ID)
	} else if held := c.pending.reservations[op.Metadata.ID]; held != nil && op.Verb == kernel.Extend {
		held.expires = max(held.expires, op.Metadata.Expires)
	}
}

// SettleHeld gives the charges that are held for a reservation their final amounts, and releases them.
// It reports whether any were held.
func (c *Counters) SettleHeld(op *kernel.Op, meterCorrections []kernel.MeterCharge) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.pending.reservations[op.Metadata.ID]
	if held == nil {
		return false
	}
	for i, reserved := range held.Quotas {
		if final := slices.IndexFunc(op.Counters, func(c kernel.Counter) bool { return c.ID == reserved.CounterID }); final >= 0 {
			held.Quotas[i].Amount = op.Counters[final].Amount
		}
	}
	held.addToMeter(meterCorrections)
	c.pending.finalize(op.Metadata.ID)
	return true
}

func (c *Counters) applyToMemory(op *kernel.Op) {
	_ = c.memory.Apply(context.Background(), op) // A memstore never fails.
}

// Rollback undoes a Take that [Counters.Apply] charged.
func (c *Counters) Rollback(op *kernel.Op) {
	undo := kernel.Op{Verb: kernel.Rollback, Records: op.Records, Now: c.Now()}
	uncharged := op.UnchargedShadows()
	for i, counter := range op.Counters {
		if counter.Amount > 0 && !uncharged.Has(i) {
			undo.Counters = append(undo.Counters, counter)
			undo.Inputs = append(undo.Inputs, counter.Charge(op.States[i]))
		}
	}
	c.applyToMemory(&undo)
}

// AddSynced schedules a sync of some counters of an applied operation. If charged is
// set, their amounts are added to the store. Otherwise they are only read from it again.
func (c *Counters) AddSynced(op *kernel.Op, synced kernel.CounterSet, charged bool) {
	if synced == 0 {
		return
	}
	uncharged := op.UnchargedShadows()
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, counter := range op.Counters {
		if !synced.Has(i) {
			continue
		}
		pending := charge{Counter: counter}
		if !charged || uncharged.Has(i) {
			pending.Amount = 0
		}
		if counter.Kind.IsWindow() {
			pending.windowEnd = op.States[i].WindowEnd()
		}
		c.pending.add(op.Records[counter.Record], pending)
	}
	c.scheduleFlush(minFlushInterval)
}

// Defer makes a charge pending. If its check made a reservation, the charge is held until
// that reservation is settled or expires.
func (c *Counters) Defer(d *Deferred, reservation kernel.Receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reservation.ID != 0 {
		c.pending.reserve(reservation, d)
	} else {
		c.pending.addDeferred(d)
	}
	c.scheduleFlush(minFlushInterval)
}

// TakeDeferred removes and returns the pending charges of quotas and meters, including those of
// unsettled reservations. Each of them has an idempotency record.
func (c *Counters) TakeDeferred() []*Deferred {
	c.flushMu.Lock() // A flush in progress may still requeue some charges.
	defer c.flushMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending.finalizeExpired(math.MaxInt64)
	taken := slices.Concat(c.pending.takeQuotas(), c.pending.takeDeferred())
	for _, d := range taken {
		d.ensureIdempotent(c.Now(), kernel.MeterRetention)
	}
	return taken
}

// Len returns the number of records in memory, and of pending records and reservations.
func (c *Counters) Len() (records, pending int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.memory.Len(), c.pending.len()
}
