package local

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const (
	// A flush costs the store the same for each record, however many checks it sums.
	// The interval between flushes therefore grows with the number of records.
	flushIntervalPerRecord = 200 * time.Microsecond
	minFlushInterval       = 100 * time.Millisecond
	maxFlushInterval       = time.Second

	// outageRecordTTL is how long the sum of an outage can be sent again after a lost reply.
	outageRecordTTL = 24 * time.Hour

	// skewToleranceMillis exceeds the error that a round trip adds to a measured skew.
	skewToleranceMillis = 100
)

// ErrNotRestored means that a quota cannot be charged yet: see [Backend].
var ErrNotRestored = errors.New("the store is down, or its quotas have yet to be restored")

// Flush sends every pending charge now, including those of unsettled reservations.
func (c *Counters) Flush(ctx context.Context) error {
	_, err := c.flush(ctx, math.MaxInt64)
	return err
}

// FlushDue sends the pending charges now, except those of reservations that may still be settled.
func (c *Counters) FlushDue(ctx context.Context) error {
	_, err := c.flush(ctx, c.Now())
	return err
}

// scheduleFlush starts the timer if anything is pending. The caller must hold c.mu.
func (c *Counters) scheduleFlush(after time.Duration) {
	if c.flushTimer != nil || c.pending.len() == 0 {
		return
	}
	c.flushTimer = time.AfterFunc(after, func() {
		var records int
		if now := c.clock(); !now.Equal(c.lastFlush) { // Nothing is flushed while a test's clock stands still.
			c.lastFlush = now
			records, _ = c.flush(context.Background(), c.Now()) // Checks already report a failing store.
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.flushTimer = nil
		c.scheduleFlush(min(minFlushInterval+time.Duration(records+len(c.pending.reservations))*flushIntervalPerRecord, maxFlushInterval))
	})
}

// flush sends the pending charges, and those of the reservations that expire by
// expiredBy. It returns the number of records that were pending, and the first error.
func (c *Counters) flush(ctx context.Context, expiredBy int64) (count int, err error) {
	c.flushMu.Lock()
	defer c.flushMu.Unlock()
	c.mu.Lock()
	c.pending.finalizeExpired(expiredBy)
	records, deferred := c.pending.records, c.pending.takeDeferred()
	c.pending.records = make(map[string][]charge, len(records))
	c.mu.Unlock()

	count = len(records) + len(deferred)
	return count, cmp.Or(c.flushRecords(ctx, records), c.flushDeferred(ctx, deferred))
}

// flushDeferred makes a charge pending again after an error, if that cannot count it twice.
func (c *Counters) flushDeferred(ctx context.Context, deferred []*Deferred) error {
	// The sum of an outage is too large to lose with a reply. The sums of other flushes are
	// too many to store a record for each.
	gotRecord := make([]bool, len(deferred))
	for i, d := range deferred {
		if d.hasFailed && d.Idempotency == nil {
			d.ensureIdempotent(c.Now(), outageRecordTTL.Milliseconds())
			gotRecord[i] = true
		}
	}
	errs := c.ApplyDeferred(ctx, deferred)

	c.mu.Lock()
	defer c.mu.Unlock()
	for i, d := range deferred {
		notApplied := errors.Is(errs[i], kernel.ErrNotApplied)
		if errs[i] == nil || errors.Is(errs[i], kernel.ErrClosed) || d.isTooLate(c.Now()) || (d.Idempotency == nil && !notApplied) {
			continue
		}
		if gotRecord[i] && notApplied {
			d.Idempotency = nil // Later charges can be summed with it again.
		}
		d.hasFailed = true
		c.pending.addDeferred(d)
	}
	c.scheduleFlush(minFlushInterval)
	return cmp.Or(errs...)
}

func (c *Counters) flushRecords(ctx context.Context, records map[string][]charge) error {
	err := c.postponeUnrestored(ctx, records)
	ops := make([]*kernel.Op, min(len(records), kernel.MaxBackgroundOps))
	for i := range ops {
		ops[i] = new(kernel.Op)
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(records)), kernel.MaxBackgroundOps) {
		ops, now := ops[:len(names)], c.Now()
		for i, name := range names {
			buildAdd(ops[i], name, records[name], now)
		}
		errs := c.backend.ApplyAll(ctx, ops)
		c.updateSkew(ops, errs)
		for i, name := range names {
			c.handleResult(records[name], ops[i], errs[i])
		}
		err = cmp.Or(err, cmp.Or(errs...))
	}
	return err
}

// postponeUnrestored requeues the charges of quotas that may still need a restore.
func (c *Counters) postponeUnrestored(ctx context.Context, records map[string][]charge) (err error) {
	// Calling Restored costs a round trip, which a flush of only synced rules must not pay.
	restored := sync.OnceValue(func() func([]byte) bool { return c.backend.Restored(ctx) })
	for name, charges := range records {
		if slices.ContainsFunc(charges, charge.isQuota) && !restored()([]byte(name)) {
			c.requeueQuotas([]byte(name), charges)
			removeQuotas(records, name)
			err = ErrNotRestored
		}
	}
	return err
}

// requeueQuotas makes quotas' charges pending again, unless their period has ended.
func (c *Counters) requeueQuotas(record []byte, charges []charge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pending := range charges {
		if pending.isQuota() && pending.windowEnd > c.Now() {
			c.pending.add(record, pending)
		}
	}
	c.scheduleFlush(minFlushInterval)
}

// buildAdd makes op add the charges to a record. It drops amounts whose window has ended.
func buildAdd(op *kernel.Op, record string, charges []charge, now int64) {
	op.Reset(kernel.Add)
	index := op.AddRecord()
	op.Records[index] = append(op.Records[index], record...)
	for _, pending := range charges {
		if pending.windowEnd != 0 && pending.windowEnd <= now {
			pending.Amount, pending.Start, pending.End = 0, 0, 0
		}
		op.Counters = append(op.Counters, pending.Counter)
	}
}

// updateSkew measures the store's clock from the times in its replies.
func (c *Counters) updateSkew(ops []*kernel.Op, errs []error) {
	latest := int64(math.MinInt64)
	for i, op := range ops {
		if errs[i] == nil {
			latest = max(latest, op.Now)
		}
	}
	if latest == math.MinInt64 || !c.tracksSkew {
		return
	}
	skew := latest - c.clock().UnixMilli()
	if drift := skew - c.skew.Load(); drift > skewToleranceMillis || drift < -skewToleranceMillis {
		c.skew.Store(skew)
	}
}

// handleResult retries a quota's charge only if the store certainly did not apply it.
// A synced rule's charge is never retried, because it would soon be out of date.
func (c *Counters) handleResult(sent []charge, op *kernel.Op, err error) {
	switch {
	case err == nil && op.Verdict.IsEvaluated():
		c.syncFromStore(sent, op)
	case errors.Is(err, kernel.ErrClosed):
	case errors.Is(err, kernel.ErrNotApplied), err == nil && op.Verdict == kernel.WrongPeriod:
		c.requeueQuotas(op.Records[0], sent)
	}
}

// syncFromStore reports the charged quotas, and sets each synced counter to the store's
// total plus what was allowed here since the flush began. It overwrites op.
func (c *Counters) syncFromStore(sent []charge, op *kernel.Op) {
	c.mu.Lock()
	defer c.mu.Unlock()
	synced := op.Counters[:0]
	for i, counter := range op.Counters {
		state := op.States[i]
		if counter.Amount > 0 {
			state = counter.Charge(state)
		}
		if sent[i].isQuota() {
			c.backend.QuotaCharged(sent[i].quota, state, op.Now)
			continue
		}
		counter.Amount = 0
		if newer := findCharge(c.pending.records[string(op.Records[0])], counter.ID); newer != nil {
			counter.Amount = newer.Amount
		}
		synced = append(synced, counter)
		op.Inputs = append(op.Inputs, state)
	}
	op.Verb, op.Counters, op.Now = kernel.Sync, synced, c.Now()
	c.applyToMemory(op)
}
