package enforce

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const catchUpTimeout = time.Second

// Settle ends a reservation at its final cost, even if its key has since been
// revoked or its account suspended: the work was done.
func (e *Enforcer) Settle(ctx context.Context, settle *wire.Settle, r *Result) {
	r.Reset()
	units, err := unitsOf(settle.Units)
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	held, subject, found := e.redeem(ctx, settle.Reservation, r)
	if !found {
		return
	}
	reservation, final := held.reservation(subject, e.Now()), limiter.Final{Cost: (*int64)(settle.Cost), Units: units}
	// Once the store has settled, the usage must follow, caller or no caller.
	settled, err := e.Limiter.Settle(context.WithoutCancel(ctx), reservation, final)
	if err != nil {
		r.refuseRevision(err, "it expired over an hour ago, and keeps its charge")
		return
	}
	r.Allowed, r.Replayed, r.Degraded = true, settled.Replayed, held.Local
	if settled.Replayed || final.Cost == nil || *final.Cost == held.Cost {
		return
	}
	// As in a quota, an excess counts now, and a refund where the charge did.
	at := settled.At
	if *final.Cost < held.Cost {
		at = reservation.At
	}
	e.Usage.AdjustCost(&usage.Decision{
		Scope: subject.Scope(), At: at, Billing: subject.BillingPeriod(at), Cost: *final.Cost - held.Cost, Version: subject.PlanVersion(),
	})
}

// Extend holds a reservation's slots for longer.
func (e *Enforcer) Extend(ctx context.Context, extend *wire.Extend, r *Result) {
	r.Reset()
	ttl, err := ttlOf(extend.TTL)
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	held, subject, found := e.redeem(ctx, extend.Reservation, r)
	if !found {
		return
	}
	if ttl, err = e.Limiter.Extend(ctx, held.reservation(subject, e.Now()), ttl); err != nil {
		r.refuseRevision(err, "it has expired or been settled, so others may hold its slots")
		return
	}
	r.Allowed, r.Degraded, r.Reservation, r.TTL = true, held.Local, extend.Reservation, ttl.Milliseconds()
}

// redeem verifies a reservation and finds its subject, or refuses.
func (e *Enforcer) redeem(ctx context.Context, signed string, r *Result) (held claim, subject catalog.Subject, found bool) {
	held, err := e.verify(signed)
	if err != nil {
		r.Refuse(wire.BadRequest, "reservation: "+err.Error())
		return held, subject, false
	}
	if subject, found = e.Catalog.ByScope(held.scope()); !found {
		// The instance that signed it may have heard of the subject before this one.
		ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
		defer cancel()
		err = e.Catalog.Sync(ctx)
		subject, found = e.Catalog.ByScope(held.scope())
	}
	switch {
	case found:
		r.name(subject)
	case err != nil:
		r.refuseForNow("this instance has not heard of the reservation's subject; try again")
	default:
		r.Refuse(wire.ReservationExpired, "reservation: its account or plan has been deleted")
	}
	return held, subject, found
}

func (r *Result) refuseRevision(err error, tooLate string) {
	switch _, malformed := errors.AsType[*limiter.FieldError](err); {
	case malformed:
		r.Refuse(wire.BadRequest, err.Error())
	case errors.Is(err, limiter.ErrExpired):
		r.Refuse(wire.ReservationExpired, "reservation: "+tooLate)
	default:
		r.refuseForNow("the counters cannot be reached; it is safe to try again")
	}
}

func (r *Result) refuseForNow(detail string) {
	r.Refuse(wire.StoreUnavailable, detail)
	r.RetryAfter = time.Second.Milliseconds()
}
