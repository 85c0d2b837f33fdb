package limiter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// ErrOverloaded is the [Decision.Failure] of a check that found the store's
// queue full.
var ErrOverloaded = errors.New("too many checks are waiting for the store")

// Store keeps counters. The interface is sealed: use memstore or redisstore.
type Store interface {
	// Apply performs the operation atomically and fills in its results. After an
	// error it has been applied whole, once, or not at all.
	Apply(ctx context.Context, op *kernel.Op) error
	// Remote reports whether Apply crosses a network.
	Remote() bool
}

// Limiter checks requests against the counters in a store. It is safe for
// concurrent use, and limiters that share a store enforce one limit, exactly.
//
// Over a remote store it repeats a refusal from memory for up to 250 ms, never
// past its RetryAfter, so that a subject over its limit costs the store little.
type Limiter struct {
	store    Store
	local    Store // stands in while store fails
	now      func() time.Time
	imposed  bool // now replaces the store's clock
	refusals *refusalCache
}

// Option configures a [Limiter].
type Option func(*Limiter)

// WithClock replaces the store's clock, for tests and replays.
func WithClock(now func() time.Time) Option {
	return func(l *Limiter) { l.now, l.imposed = now, true }
}

// New returns a limiter that counts in store.
func New(store Store, options ...Option) *Limiter {
	l := &Limiter{store: store, local: memstore.New(memstore.WithCapacity(localCapacity)), now: time.Now}
	if store.Remote() {
		l.refusals = newRefusalCache()
	}
	for _, option := range options {
		option(l)
	}
	return l
}

// Check decides a request and, if it is allowed, charges every matching rule.
//
// The error is a [*FieldError] for a malformed request, which charges nothing,
// or the context's. A failing store is no error: see [Decision.Failure].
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
	d.begin(kernel.Take)
	if err := request.validate(); err != nil {
		return err
	}
	if err := request.match(d); err != nil {
		return err
	}
	now := l.now()
	d.At = now
	if len(d.Rules) == 0 && !d.hasTerms(request) {
		d.Allowed = true
		return nil
	}
	if oversized := d.markOversized(); oversized || request.Peek {
		d.op.Verb = kernel.Peek // still asked, for the figures
	}
	d.placeQuotas(request.Calendar, now)
	if l.refusals == nil || request.Peek {
		return l.decide(ctx, request, d)
	}

	ticket := l.refusals.ticket(&d.op, now)
	if request.IdempotencyKey == "" && ticket.recall(request.Plan, d) {
		return nil
	}
	err := l.decide(ctx, request, d)
	if err != nil || d.Failure != nil || d.Allowed {
		l.refusals.written(&d.op)
	} else if !slices.ContainsFunc(d.Rules, waitsForSlot) {
		ticket.remember(request.Plan, d, l.now())
	}
	return err
}

func (l *Limiter) decide(ctx context.Context, request *Request, d *Decision) error {
	if !d.hasTerms(request) {
		return l.ask(ctx, request, d)
	}
	counterRecords := len(d.op.Records)
	d.addTerms(request)
	err := l.ask(ctx, request, d)
	d.op.Records = d.op.Records[:counterRecords] // a refusal is remembered by these alone
	if err != nil {
		return err
	}
	return d.readTerms(request)
}

func (l *Limiter) ask(ctx context.Context, request *Request, d *Decision) error {
	switch err := l.apply(ctx, l.store, request.Calendar, d, d.At); {
	case err == nil:
		d.derive()
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return l.degrade(ctx, request, d, err)
	}
	return nil
}

// Standings returns where the request's subject stands with every rule of the
// plan, whatever its routes, and charges nothing. A failing store is an error.
func (l *Limiter) Standings(ctx context.Context, request Request) ([]Standing, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	var d Decision
	d.begin(kernel.Peek)
	for i := range request.Plan.rules {
		d.add(&request, &request.Plan.rules[i], 0)
	}
	if len(d.Rules) == 0 {
		return nil, nil
	}
	d.markOversized()
	if err := l.applyNow(ctx, l.store, request.Calendar, &d); err != nil {
		return nil, err
	}
	d.derive()
	return d.Rules, nil
}

// Set makes used what the request's subject has spent of the named rule: 0
// resets it, and is all that a Concurrency rule takes. Other limiters may go on
// refusing from memory for 250 ms.
func (l *Limiter) Set(ctx context.Context, request Request, rule string, used int64) error {
	if err := request.validate(); err != nil {
		return err
	}
	if err := checkAmount("used", used); err != nil {
		return err
	}
	var d Decision
	d.begin(kernel.Set)
	for i := range request.Plan.rules {
		if strings.EqualFold(request.Plan.rules[i].Name, rule) {
			d.add(&request, &request.Plan.rules[i], used)
		}
	}
	if len(d.Rules) == 0 {
		return fieldError("rule", fmt.Sprintf("the plan has no rule named %q", rule))
	}
	if d.takesSlots && used != 0 {
		return fieldError("used", "must be 0 for a concurrency rule, which frees every slot")
	}
	if l.refusals != nil {
		defer l.refusals.written(&d.op)
	}
	return l.applyNow(ctx, l.store, request.Calendar, &d)
}

func (l *Limiter) applyNow(ctx context.Context, store Store, calendar Calendar, d *Decision) error {
	now := l.now()
	d.placeQuotas(calendar, now)
	return l.apply(ctx, store, calendar, d, now)
}

// apply runs the decision's operation. Quotas were placed by this machine's
// clock; if the store's is in another period it charges nothing, and is asked
// again with the periods placed by its own.
func (l *Limiter) apply(ctx context.Context, store Store, calendar Calendar, d *Decision, now time.Time) error {
	const attempts = 3 // the store's clock may cross a boundary between two
	for range attempts {
		if d.op.Now = 0; l.imposed {
			d.op.Now = now.UnixMilli()
		}
		if err := store.Apply(ctx, &d.op); err != nil {
			return err
		}
		switch d.op.Verdict {
		case kernel.Unreadable:
			return errors.New("a counter was stored in a format that this version cannot read")
		case kernel.WrongPeriod:
			now = time.UnixMilli(d.op.Now)
			d.placeQuotas(calendar, now)
		default:
			return nil
		}
	}
	return errors.New("the store's clock keeps jumping between periods")
}
