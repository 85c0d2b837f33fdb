package limiter

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// ErrOverloaded is the [Decision.Failure] of a check that found the store's
// queue full.
var ErrOverloaded = errors.New("too many checks are waiting for the store")

// Store keeps counters. Only memstore and redisstore can implement it.
type Store interface {
	// Apply performs the operation atomically and fills in its results. After an
	// error, the operation has been applied either exactly once or not at all.
	Apply(ctx context.Context, op *kernel.Op) error
}

// Limiter checks requests against the counters in a store. It is safe for
// concurrent use, and limiters that share a store enforce one limit, exactly.
//
// With a remote store it repeats a refusal from memory for up to 250 ms, never
// past its RetryAfter, so that a subject over its limit costs the store little.
type Limiter struct {
	store        Store
	now          func() time.Time
	customClock  bool // The store uses now instead of its own clock.
	onCheckpoint func(Checkpoint)

	remote   kernel.Remote // nil for a memstore
	refusals *refusalCache // nil for a memstore
	local    *local.Counters
	fleet    atomic.Pointer[fleet]
}

// Option configures a [Limiter].
type Option func(*Limiter)

// WithClock replaces the store's clock, for tests and replays.
func WithClock(now func() time.Time) Option {
	return func(l *Limiter) { l.now, l.customClock = now, true }
}

// New returns a limiter that counts in store.
func New(store Store, options ...Option) *Limiter {
	l := &Limiter{store: store, now: time.Now}
	l.SetFleet(0, 1)
	if remote, ok := store.(interface{ Attach(to *kernel.Remote) }); ok {
		remote.Attach(&l.remote)
		l.refusals = &refusalCache{seed: maphash.MakeSeed()}
	}
	for _, option := range options {
		option(l)
	}
	backend := local.Backend{ApplyAll: l.applyAll, Restored: l.restoredRecords, QuotaCharged: l.checkpointPending}
	l.local = local.New(backend, l.now, !l.customClock)
	return l
}

// Check decides a request and, if it is allowed, charges every matching rule.
//
// The error is a [*FieldError] for a malformed request, or the context's error if it
// ended before the store was asked. Nothing is charged in either case. Once the store
// has been asked, Check waits for its answer or its timeout, so that no charge goes
// unreported. A failing store is not an error: see [Decision.Failure].
func (l *Limiter) Check(ctx context.Context, request Request) (*Decision, error) {
	decision := new(Decision)
	if err := l.CheckInto(ctx, &request, decision); err != nil {
		return nil, err
	}
	return decision, nil
}

// CheckInto is [Limiter.Check] for hot paths: it overwrites d and reuses its
// memory, so that a check on a memstore allocates nothing.
func (l *Limiter) CheckInto(ctx context.Context, request *Request, d *Decision) error {
	e := d.reset()
	if err := request.validate(); err != nil {
		return err
	}
	if err := e.matchRules(request); err != nil {
		return err
	}
	if l.needsTime(e) {
		e.at = l.now()
	}
	d.Cost, d.At, d.Rules = e.cost, e.at, e.standings // A cancelled check reports these too.
	d.Spend, d.Priced = e.spend, request.Plan.isPriced()
	verb := kernel.Take
	if e.exceedsLimit || request.Peek {
		verb = kernel.Peek // The store is still asked, for the standings.
	}
	// Only the store can settle or replay a check, so with a reservation or an idempotency
	// key the synced rules go to the store too.
	l.buildOperations(request, e, verb, !e.needsMetadata(request))

	var failure error
	if e.local.isEmpty() {
		failure = l.checkStore(ctx, request, e)
	} else {
		failure = l.checkLocalThenStore(ctx, request, e)
	}
	switch {
	case failure == nil:
		return l.finish(request, d, &e.shared)
	case ctx.Err() != nil && errors.Is(failure, kernel.ErrNotApplied):
		return ctx.Err()
	default:
		return l.decideWithoutStore(request, d, failure)
	}
}

// needsTime reports false when a memstore will read the clock anyway. Reading the
// clock takes a sixth of the time of such a check.
func (l *Limiter) needsTime(e *evaluation) bool {
	_, inProcess := l.store.(*memstore.Store)
	return !inProcess || l.customClock || e.hasQuota || len(e.metered) > 0 || len(e.rules) == 0
}

// checkStore evaluates the shared operation, from the refusal cache if possible.
func (l *Limiter) checkStore(ctx context.Context, r *Request, e *evaluation) error {
	op := &e.shared
	metersMoney := r.Plan.isPriced() && len(e.metered) > 0 && op.Verb == kernel.Take
	if op.isEmpty() && !e.needsMetadata(r) && !metersMoney {
		return nil
	}
	e.setQuotaPeriods(op, r.Calendar, e.at)
	if l.refusals == nil || r.Peek {
		return l.checkStoreUncached(ctx, r, e)
	}
	cached := l.refusals.lookup(&op.Op, e.at)
	if r.IdempotencyKey == "" && cached.load(r.Plan, e) {
		return nil
	}
	err := l.checkStoreUncached(ctx, r, e)
	if err == nil && op.Verdict == kernel.Refused {
		cached.save(r.Plan, e, l.now())
	} else {
		l.refusals.invalidate(&op.Op)
	}
	return err
}

func (l *Limiter) checkStoreUncached(ctx context.Context, r *Request, e *evaluation) error {
	op := &e.shared
	counterRecords := len(op.Records)
	if e.needsMetadata(r) {
		e.addMetadata(op, r)
	}
	if len(e.metered) > 0 && op.Verb == kernel.Take {
		op.addMeterCharges(r.Account, e.metered)
	}
	err := l.apply(ctx, r, e, e.at)
	op.Records = op.Records[:counterRecords] // The refusal cache ignores the records of the metadata and the meter.
	if err != nil {
		return err
	}
	e.readStates(op, op.WasCharged())
	if op.HasMetadata() {
		l.refreshSynced(e)
	}
	return nil
}

// apply sends the shared operation to the store. Its periods come from this
// machine's clock. If the store's clock is in another period, the store charges nothing,
// and apply tries again with the periods that contain the store's time.
func (l *Limiter) apply(ctx context.Context, r *Request, e *evaluation, now time.Time) error {
	const attempts = 3 // The store's clock may enter a new period between two attempts.
	op := &e.shared
	for range attempts {
		op.Now = l.opTime(now)
		op.setMeterPeriod(r.Meter, now)
		if err := l.store.Apply(ctx, &op.Op); err != nil {
			return err
		}
		switch op.Verdict {
		case kernel.Unreadable:
			return errors.New("a counter was stored in a format that this version cannot read")
		case kernel.WrongPeriod:
			now = time.UnixMilli(op.Now)
			e.setQuotaPeriods(op, r.Calendar, now)
		default:
			l.checkpointCounters(r, e)
			return nil
		}
	}
	return errors.New("the store's clock keeps jumping between periods")
}

// finish fills in the decision. The reservation, if any, comes from op.
func (l *Limiter) finish(r *Request, d *Decision, op *operation) error {
	e := &d.scratch
	if r.Plan.hasChanges {
		l.adjustWaits(e, d.Failure != nil)
	}
	e.writeDecision(d)
	if op.Verdict == kernel.Conflict {
		return fieldError("idempotency_key", "was used within five minutes for a check with another route, cost, units, labels, price or reserve")
	}
	if receipt := &op.Metadata.Receipt; d.Allowed && receipt.ID != 0 {
		d.Reservation = &Reservation{
			Plan: r.Plan, Subject: r.Subject, Calendar: r.Calendar,
			ID: receipt.ID, At: time.UnixMilli(receipt.At), Expires: time.UnixMilli(receipt.Expires),
			Local: d.Failure != nil, MayBeInStore: d.MayBeCharged || (d.Failure != nil && r.IdempotencyKey != ""),
		}
		if d.Priced {
			d.Reservation.Pricing = e.pricing.clone()
		}
		if len(r.Labels) > 0 {
			d.Reservation.Labeling = &Labeling{Labels: maps.Clone(r.Labels)}
		}
	}
	if d.Allowed && len(e.metered) > 0 {
		l.finishMetering(r, d)
	}
	return nil
}

// applyAll applies background operations, and returns an error or nil for each.
func (l *Limiter) applyAll(ctx context.Context, ops []*kernel.Op) []error {
	now := l.opTime(l.now())
	for _, op := range ops {
		op.Now = now
	}
	if l.remote == nil {
		errs := make([]error, len(ops))
		for i, op := range ops {
			errs[i] = l.store.Apply(ctx, op)
		}
		return errs
	}
	errs := l.remote.ApplyAll(ctx, ops)
	for i, op := range ops {
		if !errors.Is(errs[i], kernel.ErrNotApplied) {
			l.refusals.invalidate(op)
		}
	}
	return errs
}

// opTime returns the value for an operation's Now: 0 tells the store to use its own clock.
func (l *Limiter) opTime(now time.Time) int64 {
	if l.customClock {
		return now.UnixMilli()
	}
	return 0
}
