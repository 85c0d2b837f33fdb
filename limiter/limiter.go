package limiter

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// ErrOverloaded is the [Decision.Failure] of a check that found the store's
// queue full.
var ErrOverloaded = errors.New("too many checks are waiting for the store")

// localCapacity bounds the records that a limiter keeps in its own memory, and
// those for which it owes the store something.
const localCapacity = 250_000

// Store keeps counters. The interface is sealed: use memstore or redisstore.
type Store interface {
	// Apply performs the operation atomically and fills in its results. After an
	// error it has been applied whole, once, or not at all.
	Apply(ctx context.Context, op *kernel.Op) error
}

// remoteStore is a store across a network.
type remoteStore interface {
	Attach(to *kernel.Remote)
}

// Limiter checks requests against the counters in a store. It is safe for
// concurrent use, and limiters that share a store enforce one limit, exactly.
//
// Over a remote store it repeats a refusal from memory for up to 250 ms, never
// past its RetryAfter, so that a subject over its limit costs the store little.
type Limiter struct {
	store      Store
	now        func() time.Time
	imposed    bool // now replaces the store's clock
	checkpoint func(Checkpoint)

	// The rest serves a remote store only.
	remote   kernel.Remote
	refusals *refusalCache
	memory   *memstore.Store
	fleet    atomic.Pointer[fleet]
	skew     atomic.Int64 // how far the store's clock is ahead of now, in milliseconds
	ledger   ledger
}

// Option configures a [Limiter].
type Option func(*Limiter)

// WithClock replaces the store's clock, for tests and replays.
func WithClock(now func() time.Time) Option {
	return func(l *Limiter) { l.now, l.imposed = now, true }
}

// New returns a limiter that counts in store.
func New(store Store, options ...Option) *Limiter {
	l := &Limiter{store: store, now: time.Now, memory: memstore.New(memstore.WithCapacity(localCapacity))}
	l.SetFleet(0, 1)
	if remote, ok := store.(remoteStore); ok {
		remote.Attach(&l.remote)
		l.refusals = newRefusalCache()
	}
	for _, option := range options {
		option(l)
	}
	l.ledger.flushed, l.ledger.pledges = l.now(), map[int64]*pledge{}
	return l
}

// Check decides a request and, if it is allowed, charges every matching rule.
//
// The error is a [*FieldError] for a malformed request, or the context's if that
// ended before the store was asked; neither charges anything. Once the store has
// been asked, Check waits for its answer or its timeout, so that a charge is not
// lost from sight. A failing store is no error: see [Decision.Failure].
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
	d.begin()
	if err := request.validate(); err != nil {
		return err
	}
	if err := request.match(d); err != nil {
		return err
	}
	if l.needsTime(d) {
		d.At = l.now()
	}
	verb := kernel.Take
	if d.oversized || request.Peek {
		verb = kernel.Peek // still asked, for the figures
	}
	// A check with terms goes to the store anyway, which alone can settle it.
	l.split(request, d, verb, !d.hasTerms(request))

	switch failure := l.decide(ctx, request, d); {
	case failure == nil:
		l.conclude(request, d)
		return d.readTerms(&d.shared, request)
	case ctx.Err() != nil && errors.Is(failure, kernel.ErrNotApplied):
		return ctx.Err()
	default:
		return l.degrade(request, d, failure)
	}
}

// needsTime is false when a memstore will tell the time anyway. Reading the clock
// is a sixth of such a check.
func (l *Limiter) needsTime(d *Decision) bool {
	_, inProcess := l.store.(*memstore.Store)
	return !inProcess || l.imposed || d.hasQuota || len(d.Rules) == 0
}

// decide takes the local part first, and gives it back unless the store admits too.
func (l *Limiter) decide(ctx context.Context, r *Request, d *Decision) (failure error) {
	if len(d.local.rules) == 0 {
		return l.askStore(ctx, r, d)
	}
	if failure = l.cannotSync(d); failure != nil {
		return failure
	}
	l.applyLocally(r, d, &d.local)
	switch {
	case d.local.Verdict == kernel.Admitted:
		failure = l.askStore(ctx, r, d)
	case r.Peek || r.IdempotencyKey != "": // it may be a repeat, which nothing refuses
		d.shared.Verb = kernel.Peek
		failure = l.askStore(ctx, r, d)
	}

	charged := d.local.charged()
	if charged && (failure != nil || !d.shared.charged()) {
		l.giveBack(&d.local)
		charged = false
	}
	if failure == nil {
		l.deriveLocal(d, charged, false)
		l.oweSynced(r, d, &d.local, charged)
	}
	return failure
}

// askStore answers the shared part, from a remembered refusal if there is one.
func (l *Limiter) askStore(ctx context.Context, r *Request, d *Decision) error {
	p := &d.shared
	if len(p.rules) == 0 && !d.hasTerms(r) {
		return nil
	}
	d.placeQuotas(p, r.Calendar, d.At)
	if l.remote == nil || r.Peek {
		return l.judge(ctx, r, d)
	}
	ticket := l.refusals.ticket(&p.Op, d.At)
	if r.IdempotencyKey == "" && ticket.recall(r.Plan, d) {
		return nil
	}
	err := l.judge(ctx, r, d)
	if err == nil && p.Verdict == kernel.Refused {
		ticket.remember(r.Plan, d, l.now())
	} else {
		l.refusals.written(&p.Op)
	}
	return err
}

func (l *Limiter) judge(ctx context.Context, r *Request, d *Decision) error {
	p := &d.shared
	counterRecords := len(p.Records)
	if d.hasTerms(r) {
		d.addTerms(p, r)
	}
	err := l.apply(ctx, r, d, d.At)
	p.Records = p.Records[:counterRecords] // a refusal is remembered by these alone
	if err != nil {
		return err
	}
	d.Replayed = p.Verdict == kernel.Replayed
	d.derive(p, p.charged())
	if p.Terms.Any() {
		l.rereadSynced(r, d)
	}
	return nil
}

// apply runs the shared part. Quotas were placed by this machine's clock; if the
// store's is in another period it charges nothing, and is asked again with the
// periods placed by its own.
func (l *Limiter) apply(ctx context.Context, r *Request, d *Decision, now time.Time) error {
	const attempts = 3 // the store's clock may cross a boundary between two
	p := &d.shared
	for range attempts {
		p.Now = l.imposedTime(now)
		if err := l.store.Apply(ctx, &p.Op); err != nil {
			return err
		}
		switch p.Verdict {
		case kernel.Unreadable:
			return errors.New("a counter was stored in a format that this version cannot read")
		case kernel.WrongPeriod:
			now = time.UnixMilli(p.Now)
			d.placeQuotas(p, r.Calendar, now)
		default:
			l.reportQuotas(r, d)
			return nil
		}
	}
	return errors.New("the store's clock keeps jumping between periods")
}

// applyAll runs operations that no check is waiting for.
func (l *Limiter) applyAll(ctx context.Context, ops []*kernel.Op) []error {
	now := l.imposedTime(l.now())
	for _, op := range ops {
		op.Now = now
	}
	if l.remote != nil {
		return l.remote.ApplyAll(ctx, ops)
	}
	errs := make([]error, len(ops))
	for i, op := range ops {
		errs[i] = l.store.Apply(ctx, op)
	}
	return errs
}

// imposedTime is an operation's time, or 0 to leave that to the store.
func (l *Limiter) imposedTime(now time.Time) int64 {
	if l.imposed {
		return now.UnixMilli()
	}
	return 0
}
