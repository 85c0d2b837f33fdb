package limiter

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// fleet holds the arguments of [Limiter.SetFleet].
type fleet struct {
	rank, size int64
}

// SetFleet says that size limiters divide the limits among them, and that this one
// has the given rank, from 0. By default a limiter is alone. When a limit does not
// divide evenly, the lowest ranks get the remainder.
func (l *Limiter) SetFleet(rank, size int) {
	l.fleet.Store(&fleet{rank: int64(max(rank, 0)), size: int64(max(size, 1))})
}

// divide reduces a counter to this instance's share. The share always fits one check,
// because a smaller one would permanently refuse a subject that has spent nothing.
func (f *fleet) divide(counter *kernel.Counter) {
	counter.Limit = max(f.share(counter.Limit), 1)
	counter.Capacity = max(f.share(counter.Capacity), counter.Required())
}

// share divides a total equally, and gives the remainder to the lowest ranks.
func (f *fleet) share(total int64) int64 {
	if f.rank < total%f.size {
		return total/f.size + 1
	}
	return total / f.size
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
			l.fleet.Load().divide(&op.Counters[i])
		}
	}
}

// readLocalStates is [evaluation.readStates] for the local operation. A divided rule
// reports its full limit, as if every other limiter had spent as much as this one.
func (l *Limiter) readLocalStates(e *evaluation, charged, storeFailed bool) {
	e.readStates(&e.local, charged)
	size := l.fleet.Load().size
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

// Flush tells the store what Synced rules have allowed, and what quotas and meters have
// yet to be charged, including unsettled reservations. The limiter also flushes in
// the background; call Flush before exiting.
func (l *Limiter) Flush(ctx context.Context) error {
	return l.local.Flush(ctx)
}

// FlushDue is like [Limiter.Flush], but leaves the reservations that may still be settled.
func (l *Limiter) FlushDue(ctx context.Context) error {
	return l.local.FlushDue(ctx)
}
