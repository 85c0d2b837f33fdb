// Package enforce turns a check into an answer: it finds the subject in the
// catalog, asks the limiter and records the usage.
package enforce

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/metrics"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Enforcer is safe for concurrent use.
type Enforcer struct {
	Catalog *catalog.Catalog
	Limiter *limiter.Limiter
	Usage   *usage.Recorder
	Metrics *metrics.Metrics
	// Secret signs reservations. Instances that share it honour each other's.
	Secret []byte
	Now    func() time.Time
	Log    *slog.Logger

	warnedOfChecks, warnedOfCounters atomic.Int64 // when, in Unix seconds
	gateways                         gatewayWarnings
}

// Result is the answer to a check. Reusing one saves its allocations.
type Result struct {
	wire.Answer

	request  limiter.Request
	decision limiter.Decision
	// invalid is the cause if the limiter rejected a field of the request.
	invalid *limiter.FieldError
}

func (r *Result) name(subject catalog.Subject) {
	r.Plan, r.Key = subject.Plan().Name, subject.KeyName()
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
	if !subject.Enforceable() {
		r.refuseForNow("this instance cannot enforce the plan; its log has the cause")
		return
	}

	d := &r.decision
	if err := e.Limiter.CheckInto(ctx, &r.request, d); err != nil {
		if invalid, ok := errors.AsType[*limiter.FieldError](err); ok {
			r.invalid = invalid
			r.Refuse(wire.BadRequest, err.Error())
		} else {
			r.Refuse(wire.StoreUnavailable, "the caller left before the check was decided")
		}
		return
	}
	if d.Failure != nil {
		e.warn(&e.warnedOfChecks, "checks are degraded", d.Failure)
	}
	r.Describe(d)
	if d.Reservation != nil {
		r.Reservation, r.TTL = e.sign(claimOf(subject, d)), max(d.Reservation.Expires.Sub(d.At).Milliseconds(), 0)
	}
	if !r.request.Peek && !d.Replayed && (d.Allowed || r.Binding != nil) {
		e.record(subject, r)
	}
}

// measure counts the answer to a check that began at that time.
func (e *Enforcer) measure(r *Result, began time.Time) {
	e.Metrics.ObserveCheck(&r.Answer, e.Now().Sub(began))
}

// warn logs a failure, unless one of its kind was logged a moment ago.
func (e *Enforcer) warn(warnedAt *atomic.Int64, message string, failure error) {
	const secondsBetweenWarnings = 10
	if now, last := e.Now().Unix(), warnedAt.Load(); now-last >= secondsBetweenWarnings && warnedAt.CompareAndSwap(last, now) {
		e.Log.Error(message, "cause", failure)
	}
}
