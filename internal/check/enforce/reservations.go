package enforce

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const syncTimeout = time.Second

// Settle ends a reservation at its final cost. It does so even if the key has since been revoked or
// the account suspended, because the work has been done.
func (e *Enforcer) Settle(ctx context.Context, settle *wire.Settle, r *Result) {
	r.Reset()
	token, subject, found := e.resolveReservation(ctx, settle.Reservation, r)
	if !found {
		return
	}
	units, err := parseUnits(settle.Units, subject.Plan())
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	reservation := token.reservation(subject, e.Now())
	final := limiter.Final{Cost: (*int64)(settle.Cost), Units: units}
	// Cancellation is ignored, because the usage must be adjusted whenever the store has settled.
	settled, err := e.Limiter.Settle(context.WithoutCancel(ctx), reservation, final)
	if errors.Is(err, limiter.ErrBalanceNotSet) {
		e.refuseLostBalance(subject, r)
		return
	}
	if err != nil {
		r.refuseReservationError(err, "it expired over an hour ago, so its original charge is final")
		return
	}
	r.Allowed = true
	r.Replayed, r.Degraded = settled.Replayed, token.Local
	if settled.Replayed {
		return
	}
	if token.Pricing != nil {
		r.SetSpend(settled.Spend)
		final.Units = withSpend(final.Units, settled.Spend)
	}
	e.recordSettlement(subject, &token, final, settled.At)
}

// Extend holds a reservation's slots for longer.
func (e *Enforcer) Extend(ctx context.Context, extend *wire.Extend, r *Result) {
	r.Reset()
	ttl, err := parseTTL(extend.TTL)
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	token, subject, found := e.resolveReservation(ctx, extend.Reservation, r)
	if !found {
		return
	}
	if ttl, err = e.Limiter.Extend(ctx, token.reservation(subject, e.Now()), ttl); err != nil {
		r.refuseReservationError(err, "it has expired or been settled, so its concurrency slots have been released")
		return
	}
	r.Allowed, r.Degraded = true, token.Local
	r.Reservation, r.TTL = extend.Reservation, ttl.Milliseconds()
}

// resolveReservation verifies a signed reservation and finds its subject. If it cannot, it puts the
// reason in r.
func (e *Enforcer) resolveReservation(ctx context.Context, signed string, r *Result) (token reservationToken, subject catalog.Subject, found bool) {
	token, err := e.verify(signed)
	if err != nil {
		r.Refuse(wire.BadRequest, "reservation: "+err.Error())
		return token, subject, false
	}
	subject, found = e.Catalog.ByScope(token.scope())
	if !found {
		// The instance that signed the reservation may have a newer catalog than this one.
		ctx, cancel := context.WithTimeout(ctx, syncTimeout)
		defer cancel()
		err = e.Catalog.Sync(ctx)
		subject, found = e.Catalog.ByScope(token.scope())
	}
	switch {
	case found:
		r.setSubjectNames(subject)
	case err != nil:
		refuseUnavailable(&r.Answer, "the configuration has not reached this instance yet; retry")
	default:
		r.Refuse(wire.ReservationExpired, "reservation: its account or plan has been deleted")
	}
	return token, subject, found
}

func (r *Result) refuseReservationError(err error, expiredDetail string) {
	_, invalid := errors.AsType[*limiter.FieldError](err)
	switch {
	case invalid:
		r.Refuse(wire.BadRequest, err.Error())
	case errors.Is(err, limiter.ErrExpired):
		r.Refuse(wire.ReservationExpired, "reservation: "+expiredDetail)
	default:
		refuseUnavailable(&r.Answer, "the counters cannot be reached; it is safe to retry")
	}
}

func refuseUnavailable(a *wire.Answer, detail string) {
	a.Refuse(wire.StoreUnavailable, detail)
	a.RetryAfter = time.Second.Milliseconds()
}
