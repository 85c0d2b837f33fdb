package limiter

import (
	"context"
	"errors"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
)

// How long a reservation holds its slots.
const (
	DefaultTTL = time.Minute
	MaxTTL     = 24 * time.Hour
)

// ErrExpired says that it is too late to settle or extend a reservation.
var ErrExpired = errors.New("the reservation has expired")

// Reservation is a charge that can still be corrected, and the concurrency
// slots that go with it. If it is never settled, it keeps its charge, and frees
// its slots when it expires. Any limiter on the same store can settle or extend it.
type Reservation struct {
	// Plan, Subject and Calendar are the request's. Plan may be replaced with a later
	// version: only the rules that were charged are corrected.
	Plan *Plan
	Subject
	Calendar Calendar

	ID int64
	// At is when it was made, and Expires when it expires unless it is extended.
	At, Expires time.Time
	// Local says that it was made without the store, so only the limiter that
	// made it knows it.
	Local bool
	// MayBeInStore says that the store may have made a Local reservation too, because its
	// check was sent, or has an idempotency key and may repeat one that was.
	MayBeInStore bool
	// Metering is set if the request had a Meter.
	Metering *Metering
	// Pricing is set if the plan had prices.
	Pricing *Pricing
	// Labeling is set if the request had labels.
	Labeling *Labeling
}

// Labeling holds a reserved request's labels. A [Reservation] points to it, and so stays comparable.
type Labeling struct {
	Labels map[string]string
}

func (r *Reservation) labels() map[string]string {
	if r.Labeling == nil {
		return nil
	}
	return r.Labeling.Labels
}

// Final is what reserved work cost in the end. An amount that is left out stays as reserved.
type Final struct {
	Cost  *int64
	Units map[string]int64
}

// Settlement is the outcome of [Limiter.Settle].
type Settlement struct {
	// At is the time by the store's clock.
	At time.Time
	// Replayed says that nothing changed: the reservation was settled before, or
	// the store has lost it.
	Replayed bool
	// Spend is the price of the final amounts, if the reservation has a Pricing.
	Spend int64
}

// Settle frees a reservation's slots and replaces its charge with the final
// one, at most once, so it is safe to repeat after an error.
//
// An excess is charged now, even past the limit. A refund goes only to the
// window that was charged, and to a bucket only as far as the bucket has not refilled
// since. A Divided rule keeps what was reserved. A meter takes a refund even after its
// period has ended. From an hour after the reservation expired, the error is [ErrExpired].
//
// The final units are priced as the reservation was, unless they include [UnitSpend]. An excess
// can take a balance below zero. If the store has lost the balance, the error is [ErrBalanceNotSet].
func (l *Limiter) Settle(ctx context.Context, r *Reservation, final Final) (Settlement, error) {
	request := Request{Plan: r.Plan, Subject: r.Subject, Calendar: r.Calendar, Labels: r.labels(), Cost: final.Cost, Units: final.Units}
	if err := request.validate(); err != nil {
		return Settlement{}, err
	}
	var spend int64
	if r.Pricing != nil {
		var err error
		if request.Units, err = r.Pricing.withFinalSpend(final.Units); err != nil {
			return Settlement{}, err
		}
		spend = request.Units[UnitSpend]
	}
	if r.Metering != nil {
		request.Meter = r.Metering.Meter
	}
	op, err := l.updateReservation(ctx, kernel.Settle, r, &request)
	if err != nil {
		return Settlement{}, err
	}
	if r.Local && r.MayBeInStore {
		inStore := *r
		inStore.Local = false
		// If the store is still down, whatever it has reserved stays as it is.
		if settled, err := l.updateReservation(ctx, kernel.Settle, &inStore, &request); err == nil && settled.Verdict == kernel.Allowed {
			op = settled
		}
	}
	return Settlement{At: time.UnixMilli(op.Now), Replayed: op.Verdict == kernel.Replayed, Spend: spend}, nil
}

// Extend holds a reservation's slots for at least ttl from now, or for
// [DefaultTTL] if that is 0, and returns how long they are held. If the reservation has
// expired or been settled, others may have taken its slots, and the error is [ErrExpired].
func (l *Limiter) Extend(ctx context.Context, r *Reservation, ttl time.Duration) (time.Duration, error) {
	request := Request{Plan: r.Plan, Subject: r.Subject, Labels: r.labels(), TTL: ttl}
	if err := request.validate(); err != nil {
		return 0, err
	}
	op, err := l.updateReservation(ctx, kernel.Extend, r, &request)
	if err != nil {
		return 0, err
	}
	return milliseconds(op.Metadata.Expires - op.Now), nil
}

// updateReservation applies a Settle or an Extend to a reservation's slots, and to the
// counters for which the request has an amount.
func (l *Limiter) updateReservation(ctx context.Context, verb kernel.Verb, r *Reservation, request *Request) (*kernel.Op, error) {
	var e evaluation
	for i := range r.Plan.rules {
		rule := &r.Plan.rules[i]
		if rule.Algorithm == Concurrency {
			e.addRule(rule, request.Labels, 1)
		} else if amount, given := request.finalAmount(rule.Counts); given {
			e.addRule(rule, request.Labels, amount)
		}
	}
	if verb == kernel.Settle && r.Pricing != nil && r.Pricing.Prepaid {
		e.addBalance(request.Units[UnitSpend])
	}
	if r.Local {
		e.useFallbackCounters()
	}
	op := e.buildSharedOperation(request, verb)
	op.addReservation(request, r.ID)
	op.Metadata.Expires = r.Expires.UnixMilli()

	if r.Local {
		l.updateLocalReservation(r, request, &e)
	} else {
		op.addMeterCorrections(r, request, l.now())
		if err := l.applyUpdate(ctx, request, &e); err != nil {
			return nil, err
		}
		l.refreshSynced(&e)
	}
	switch op.Verdict {
	case kernel.Expired:
		return nil, ErrExpired
	case kernel.NoBalance:
		return nil, ErrBalanceNotSet
	default:
		return &op.Op, nil
	}
}

// updateLocalReservation applies the shared operation to a reservation that was made without the store.
func (l *Limiter) updateLocalReservation(r *Reservation, request *Request, e *evaluation) {
	op := &e.shared
	l.divideLimits(e, op, true)
	l.applyLocally(request, e, op)
	if op.Verb != kernel.Settle {
		return
	}
	corrections := r.localMeterCorrections(request)
	wasHeld := l.local.SettleHeld(&op.Op, corrections)
	// An expired reservation's amounts have been queued for the meter, so its corrections are queued too. If the
	// store may also have the reservation, those amounts may never arrive, and a refund would cancel other checks' cost.
	wasQueued := !wasHeld && !r.MayBeInStore && op.Now >= r.Expires.UnixMilli()
	if wasQueued && op.Verdict == kernel.Allowed && len(corrections) > 0 {
		l.local.Defer(&local.Deferred{Account: r.Account, MeterRecord: appendMeterRecordName(nil, r.Account), MeterCharges: corrections}, kernel.Receipt{})
	}
}

func (r *Request) finalAmount(counts string) (amount int64, given bool) {
	if counts == CountsCost && r.Cost != nil {
		return *r.Cost, true
	}
	amount, given = r.Units[counts]
	return amount, given && IsUnit(counts)
}
