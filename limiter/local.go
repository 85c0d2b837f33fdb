package limiter

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
)

// SetFleet says that size limiters divide the limits among them, and that this one
// has the given rank, from 0. By default a limiter is alone. When a limit does not
// divide evenly, the lowest ranks get the remainder.
func (l *Limiter) SetFleet(rank, size int) {
	l.fleet.Store(&local.Fleet{Rank: int64(max(rank, 0)), Size: int64(max(size, 1))})
}

// countsLocally reports whether a rule is counted in this limiter's memory.
func (l *Limiter) countsLocally(c Consistency, syncedIsLocal bool) bool {
	return l.remote != nil && (c == Divided || (c == Synced && syncedIsLocal))
}

// checkLocalThenStore charges the local rules first, and rolls that back unless the
// store charges the remaining rules too.
func (l *Limiter) checkLocalThenStore(ctx context.Context, r *Request, e *evaluation) (failure error) {
	synced := e.syncedCounters(&e.local)
	if synced != 0 { // A rule that cannot be synced follows its OnFailure.
		if err := l.remote.Down(e.local.Records[0]); err != nil {
			return err
		}
	}
	l.applyLocally(r, e, &e.local)
	switch {
	case e.local.Verdict == kernel.Allowed:
		failure = l.checkStore(ctx, r, e)
	case r.Peek || r.IdempotencyKey != "": // A repeat is never refused, and only the store can recognise one.
		e.shared.Verb = kernel.Peek
		failure = l.checkStore(ctx, r, e)
	}

	charged := e.local.WasCharged()
	if charged && (failure != nil || !e.shared.WasCharged()) {
		l.local.Rollback(&e.local.Op)
		charged = false
	}
	if failure == nil {
		l.readLocalStates(e, charged, false)
		l.local.AddSynced(&e.local.Op, synced, charged)
	}
	return failure
}

func (l *Limiter) applyLocally(r *Request, e *evaluation, op *operation) {
	op.Now = l.local.Now()
	e.setQuotaPeriods(op, r.Calendar, time.UnixMilli(op.Now))
	l.local.Apply(&op.Op)
}

// isDivided reports whether the rule is counted against this limiter's share.
func (r *Rule) isDivided(storeFailed bool) bool {
	return r.Consistency == Divided || (storeFailed && r.OnFailure == FailLocal)
}

// divideLimits reduces the divided counters in op to this limiter's share.
func (l *Limiter) divideLimits(e *evaluation, op *operation, storeFailed bool) {
	for i, index := range op.ruleIndexes {
		if e.rules[index].isDivided(storeFailed) && !e.standings[index].Refuses {
			l.fleet.Load().Divide(&op.Counters[i])
		}
	}
}

// readLocalStates is [evaluation.readStates] for the local operation. A divided rule
// reports its full limit, as if every other limiter had spent as much as this one.
func (l *Limiter) readLocalStates(e *evaluation, charged, storeFailed bool) {
	e.readStates(&e.local, charged)
	size := l.fleet.Load().Size
	for _, index := range e.local.ruleIndexes {
		if s := &e.standings[index]; size > 1 && s.Rule.isDivided(storeFailed) {
			s.Remaining = max(min(s.Remaining*size, s.Limit-s.Used), 0)
			s.Used = max(s.Limit-s.Remaining, s.Used)
		}
	}
}

func (e *evaluation) syncedCounters(op *operation) (synced kernel.CounterSet) {
	for i, index := range op.ruleIndexes {
		if e.rules[index].Consistency == Synced {
			synced |= 1 << i
		}
	}
	return synced
}

// refreshSynced schedules a new read of the synced counters that were changed in the store.
func (l *Limiter) refreshSynced(e *evaluation) {
	if l.remote != nil {
		l.local.AddSynced(&e.shared.Op, e.syncedCounters(&e.shared), false)
	}
}

// Flush tells the store what Synced rules have allowed, and what quotas allowed
// while it was down, including unsettled reservations. The limiter also flushes in
// the background; call Flush before exiting.
func (l *Limiter) Flush(ctx context.Context) error {
	return l.local.Flush(ctx)
}

// PendingCharge is what one quota allowed while the store was down, in a form
// that can outlive the process.
type PendingCharge struct {
	// Account is the subject's account, if it has one.
	Account string
	// Data is opaque, and later versions can read it. It holds the subject unencrypted.
	Data []byte
}

// TakePending removes and returns the quota charges that have not reached the store,
// including unsettled reservations. Call it after the last check, and keep the
// charges until [Limiter.ApplyPending] succeeds, in this process or another.
func (l *Limiter) TakePending() (charges []PendingCharge) {
	for _, saved := range l.local.TakePending() {
		charges = append(charges, PendingCharge(saved))
	}
	return charges
}

// ApplyPending adds charges to their quotas, even past the limit, and returns an error
// or nil for each. The store remembers a charge until its period ends, so it counts once
// however many limiters apply it. After the period, applying it succeeds and does nothing.
//
// With [WithCheckpoints], a charge fails while its quota awaits a restore, which
// would overwrite it.
func (l *Limiter) ApplyPending(ctx context.Context, charges []PendingCharge) []error {
	saved := make([]local.SavedCharge, len(charges))
	for i, charge := range charges {
		saved[i] = local.SavedCharge(charge)
	}
	errs := l.local.ApplyPending(ctx, saved)
	for i, err := range errs {
		if errors.Is(err, local.ErrInvalidCharge) {
			errs[i] = fieldError("data", err.Error())
		}
	}
	return errs
}

// localBackend implements [local.Backend] without adding public methods to Limiter.
type localBackend struct{ *Limiter }

func (b localBackend) ApplyAll(ctx context.Context, ops []*kernel.Op) []error {
	return b.applyAll(ctx, ops)
}

func (b localBackend) Restored(ctx context.Context) func(record []byte) bool {
	if b.remote == nil || b.onCheckpoint == nil {
		return func([]byte) bool { return true }
	}
	return b.remote.Restored(ctx)
}

func (localBackend) QuotaCounter(quota local.Quota) kernel.Counter {
	return newCounter(fromLocalQuota(quota))
}

func (b localBackend) QuotaCharged(quota local.Quota, state kernel.State, now int64) {
	b.checkpointQuota(&Subject{Account: quota.Account, Key: quota.Key}, fromLocalQuota(quota), state, now)
}

func toLocalQuota(s *Subject, r *Rule) local.Quota {
	return local.Quota{Account: s.Account, Key: s.Key, Rule: r.Name, Period: string(r.Period), Per: string(r.Per), Limit: r.Limit, Shadow: r.Shadow}
}

func fromLocalQuota(q local.Quota) *Rule {
	return &Rule{Name: q.Rule, Period: Period(q.Period), Algorithm: FixedWindow, Per: Per(q.Per), Limit: q.Limit, Shadow: q.Shadow}
}
