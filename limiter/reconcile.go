package limiter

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
	// A flush costs the store the same for each record, however many checks it
	// sums. So the more records, the longer the pause before the next.
	pausePerRecord = 200 * time.Microsecond
	shortestPause  = 100 * time.Millisecond
	longestPause   = time.Second

	// backgroundOps is how many operations a check may find queued before it.
	backgroundOps = 250
	// skewTolerance is above what the round trip adds to a reading of the skew.
	skewTolerance = 100
)

var errNotRestored = errors.New("the store is down, or its quotas have yet to be restored")

// scheduleFlush needs the ledger's lock. A limiter that owes nothing has no timer
// or goroutine, and so needs no closing.
func (l *Limiter) scheduleFlush(pause time.Duration) {
	if l.ledger.timer != nil || len(l.ledger.debts)+len(l.ledger.pledges) == 0 {
		return
	}
	l.ledger.timer = time.AfterFunc(pause, func() {
		var records int
		if now := l.now(); !now.Equal(l.ledger.flushed) { // an imposed clock may stand still
			l.ledger.flushed = now
			l.ledger.redeemUntil(l.storeTime())
			records, _ = l.flush(context.Background()) // checks report a failing store
		}
		l.ledger.mu.Lock()
		defer l.ledger.mu.Unlock()
		l.ledger.timer = nil
		l.scheduleFlush(min(shortestPause+time.Duration(records+len(l.ledger.pledges))*pausePerRecord, longestPause))
	})
}

// Flush tells the store what Synced rules have admitted, and what quotas admitted
// while it was down, unsettled reservations included. The limiter does so by
// itself; call Flush before exiting.
func (l *Limiter) Flush(ctx context.Context) error {
	l.ledger.redeemUntil(math.MaxInt64)
	_, err := l.flush(ctx)
	return err
}

func (l *Limiter) flush(ctx context.Context) (records int, err error) {
	l.ledger.flushing.Lock()
	defer l.ledger.flushing.Unlock()
	debts := l.ledger.take()
	if records = len(debts); l.checkpoint != nil {
		err = l.holdBackQuotas(ctx, debts)
	}
	ops := make([]*kernel.Op, min(len(debts), backgroundOps))
	for i := range ops {
		ops[i] = new(kernel.Op)
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(debts)), backgroundOps) {
		ops, now := ops[:len(names)], l.storeTime()
		for i, name := range names {
			debts[name].describe(ops[i], name, now)
		}
		errs := l.applyAll(ctx, ops)
		l.learnSkew(ops, errs)
		for i, name := range names {
			l.settleDebt(debts[name], ops[i], errs[i])
		}
		err = cmp.Or(err, cmp.Or(errs...))
	}
	return records, err
}

// holdBackQuotas returns to the ledger what is owed to quotas that may yet be
// restored, since restoring keeps only the larger of two totals.
func (l *Limiter) holdBackQuotas(ctx context.Context, debts map[string]*debt) (err error) {
	whole := sync.OnceValue(func() func([]byte) bool { return l.remote.Whole(ctx) })
	for name, owed := range debts {
		if !slices.ContainsFunc(owed.entries, entry.isQuota) || whole()([]byte(name)) {
			continue
		}
		l.oweAgain([]byte(name), owed)
		if owed.entries = slices.DeleteFunc(owed.entries, entry.isQuota); len(owed.entries) == 0 {
			delete(debts, name)
		}
		err = errNotRestored
	}
	return err
}

// oweAgain returns a debt's quotas to the ledger, unless their period has ended.
func (l *Limiter) oweAgain(record []byte, owed *debt) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	for _, e := range owed.entries {
		if e.isQuota() && e.until > l.storeTime() {
			l.ledger.add(record, &owed.subject, e)
		}
	}
	l.scheduleFlush(shortestPause)
}

// describe makes op pay the debt. What a window that has ended is owed is dropped.
func (d *debt) describe(op *kernel.Op, record string, now int64) {
	op.Reset(kernel.Add, 0)
	index := op.AddRecord()
	op.Records[index] = append(op.Records[index], record...)
	for _, e := range d.entries {
		if e.until != 0 && e.until <= now {
			e.Amount, e.Start, e.End = 0, 0, 0
		}
		op.Counters = append(op.Counters, e.Counter)
	}
}

// learnSkew keeps local windows in step with the store's.
func (l *Limiter) learnSkew(ops []*kernel.Op, errs []error) {
	latest := int64(math.MinInt64)
	for i, op := range ops {
		if errs[i] == nil {
			latest = max(latest, op.Now)
		}
	}
	if latest == math.MinInt64 || l.imposed {
		return
	}
	skew := latest - l.now().UnixMilli()
	if drift := skew - l.skew.Load(); drift > skewTolerance || drift < -skewTolerance {
		l.skew.Store(skew)
	}
}

// settleDebt acts on the store's answer. Quotas that it certainly did not charge
// are owed again. A synced rule's amount is not: it would soon be out of date.
func (l *Limiter) settleDebt(paid *debt, op *kernel.Op, err error) {
	switch {
	case err == nil && op.Verdict <= kernel.Refused:
		l.refusals.written(op)
		l.adopt(paid, op)
	case errors.Is(err, kernel.ErrClosed):
	case errors.Is(err, kernel.ErrNotApplied), err == nil && op.Verdict == kernel.WrongPeriod:
		l.oweAgain(op.Records[0], paid)
	}
}

// adopt makes the local counters what the store now holds, plus what has been
// admitted here since it was asked.
func (l *Limiter) adopt(paid *debt, op *kernel.Op) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	since, synced := l.ledger.debts[string(op.Records[0])], op.Counters[:0]
	for i, counter := range op.Counters {
		state, e := op.States[i], &paid.entries[i]
		if counter.Amount > 0 {
			state = counter.Charge(state)
		}
		if e.isQuota() {
			l.reportQuota(&paid.subject, e.rule, state, op.Now)
			continue
		}
		if counter.Amount = 0; since.find(e.ID) != nil {
			counter.Amount = since.find(e.ID).Amount
		}
		synced, op.Given = append(synced, counter), append(op.Given, state)
	}
	op.Verb, op.Counters, op.Now = kernel.Adopt, synced, l.storeTime()
	l.applyToMemory(op)
}
