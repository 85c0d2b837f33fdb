// Package enforce turns a check into an answer: it finds the subject in the
// catalog, asks the limiter and records the usage.
package enforce

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/usage"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Enforcer is safe for concurrent use.
type Enforcer struct {
	catalog *catalog.Catalog
	limiter *limiter.Limiter
	usage   *usage.Recorder
	secret  []byte // signs reservations
	now     func() time.Time
	log     *slog.Logger
	warning rate.Sometimes
}

// New returns an enforcer. Instances that share a secret honour each other's reservations.
func New(c *catalog.Catalog, l *limiter.Limiter, recorder *usage.Recorder, secret []byte, now func() time.Time, log *slog.Logger) *Enforcer {
	return &Enforcer{catalog: c, limiter: l, usage: recorder, secret: secret, now: now, log: log, warning: rate.Sometimes{Interval: 10 * time.Second}}
}

// Result is the answer to a check. Reusing one saves its allocations.
type Result struct {
	wire.Answer

	request  limiter.Request
	decision limiter.Decision
}

func (r *Result) name(subject catalog.Subject) {
	r.Plan = subject.Plan().Name
	if key := subject.Key(); key != nil {
		r.Key = key.Name
	}
	if account := subject.Account(); account != nil {
		r.Account = account.Name
	}
}

// decide answers r.request, which is the subject's.
func (e *Enforcer) decide(ctx context.Context, subject catalog.Subject, r *Result) {
	r.name(subject)
	if account := subject.Account(); account != nil && account.Suspended {
		r.Refuse(wire.AccountSuspended, "the account is suspended")
		return
	}

	d := &r.decision
	if err := e.limiter.CheckInto(ctx, &r.request, d); err != nil {
		if _, malformed := errors.AsType[*limiter.FieldError](err); malformed {
			r.Refuse(wire.BadRequest, err.Error())
		} else {
			r.Refuse(wire.StoreUnavailable, "the caller left before the check was decided")
		}
		return
	}
	if d.Failure != nil {
		e.warning.Do(func() { e.log.Error("checks are degraded", "cause", d.Failure) })
	}
	r.Describe(d)
	if d.Reservation != nil {
		r.Reservation, r.TTL = e.sign(claimOf(subject, d)), max(d.Reservation.Expires.Sub(d.At).Milliseconds(), 0)
	}
	if !r.request.Peek && !d.Replayed && (d.Allowed || r.Binding != nil) {
		decided := usage.Decision{Scope: subject.Scope(), At: d.At, Billing: subject.BillingPeriod(d.At), Cost: d.Cost}
		if !d.Allowed {
			decided.RefusedBy, decided.Route, decided.RetryAfter = r.Rule, r.request.Route, d.RetryAfter
		}
		e.usage.Record(&decided)
	}
}
