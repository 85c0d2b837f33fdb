package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

var errNotCharged = errors.New("the store's clock is behind the charge's period, or the store cannot read the counter")

// Deferred is a pending charge: what was allowed without the store, and has yet to be added to its
// quotas and its meter. Later versions read its JSON, so the names in it must not change.
type Deferred struct {
	Quotas       []QuotaCharge        `json:"quotas,omitempty"`
	MeterRecord  []byte               `json:"meter_record,omitempty"`
	MeterCharges []kernel.MeterCharge `json:"meter_charges,omitempty"`
	// Idempotency, if set, lets the store tell whether it has applied the charge before.
	Idempotency *IdempotencyRecord `json:"idempotency,omitempty"`
	// Account is the subject's account, if it has one.
	Account string `json:"-"`

	hasFailed bool // An earlier attempt found the store down.
}

// QuotaCharge is an amount for one period of a quota.
type QuotaCharge struct {
	Quota
	Record    []byte `json:"record"`
	CounterID uint32 `json:"counter_id"`
	Window    int64  `json:"window"`
	Start     int64  `json:"start"`
	End       int64  `json:"end"`
	Amount    int64  `json:"amount"`
}

// IdempotencyRecord is stored together with a charge: see [kernel.Metadata].
type IdempotencyRecord struct {
	Record        []byte `json:"record"`
	Fingerprint   int64  `json:"fingerprint,omitempty"`
	ReservationID int64  `json:"reservation_id,omitempty"`
	At            int64  `json:"at"`
	Expires       int64  `json:"expires,omitempty"`
	TTL           int64  `json:"ttl"`
	// IfRepeat is added to the meter instead, if the store already has the record.
	IfRepeat []kernel.MeterCharge `json:"if_repeat,omitempty"`
}

// NewQuotaCharge returns the charge of a quota's counter, which is stored in the named record.
func NewQuotaCharge(quota Quota, record []byte, c *kernel.Counter) QuotaCharge {
	return QuotaCharge{Quota: quota, Record: slices.Clone(record), CounterID: c.ID, Window: c.Window, Start: c.Start, End: c.End, Amount: c.Amount}
}

func (q *QuotaCharge) counter() kernel.Counter {
	return kernel.Counter{ID: q.CounterID, Kind: kernel.FixedWindow, Window: q.Window, Start: q.Start, End: q.End, Amount: q.Amount}
}

// IsEmpty reports whether there is nothing to charge.
func (d *Deferred) IsEmpty() bool { return len(d.Quotas) == 0 && len(d.MeterCharges) == 0 }

// isTooLate reports whether the store could no longer tell if it has applied d before.
func (d *Deferred) isTooLate(now int64) bool {
	return d.Idempotency != nil && now >= d.Idempotency.At+d.Idempotency.TTL-kernel.ReplayWindow
}

// addToMeter adds to d's meter charges, in the period that they are for.
func (d *Deferred) addToMeter(charges []kernel.MeterCharge) {
	for _, charge := range charges {
		if len(d.MeterCharges) > 0 && len(d.MeterCharges) < kernel.MaxMeterCharges {
			charge.MeterPeriod = d.MeterCharges[0].MeterPeriod
			d.MeterCharges = kernel.AddMeterCharge(d.MeterCharges, charge)
		}
	}
}

// ensureIdempotent gives d an idempotency record with a random name, unless it has one.
func (d *Deferred) ensureIdempotent(now, ttl int64) {
	if d.Idempotency != nil {
		return
	}
	prefix := d.MeterRecord // The name needs the hash tag of d's other records.
	if len(d.Quotas) > 0 {
		prefix = d.Quotas[0].Record
	}
	d.Idempotency = &IdempotencyRecord{Record: slices.Concat(prefix, []byte("%pending:"+rand.Text())), At: now, TTL: ttl}
}

// op returns the operation that adds d, and the quotas that it includes. It leaves out the
// quotas whose period is over, since their amounts no longer matter.
func (d *Deferred) op(now int64) (_ *kernel.Op, quotas []Quota) {
	op := &kernel.Op{Verb: kernel.Add}
	addRecord := func(name []byte) uint8 {
		index := slices.IndexFunc(op.Records, func(added []byte) bool { return slices.Equal(added, name) })
		if index < 0 {
			index = len(op.Records)
			op.Records = append(op.Records, name)
		}
		return uint8(index)
	}
	for _, quota := range d.Quotas {
		if quota.Amount > 0 && now < quota.End {
			counter := quota.counter()
			counter.Record, quota.Account = addRecord(quota.Record), d.Account
			op.Counters = append(op.Counters, counter)
			quotas = append(quotas, quota.Quota)
		}
	}
	if len(d.MeterCharges) > 0 {
		op.Meter = kernel.Meter{Record: addRecord(d.MeterRecord) + 1, Charges: movedIfLate(d.MeterCharges, now)}
	}
	if record := d.Idempotency; record != nil {
		op.Metadata = kernel.Metadata{
			IdempotencyRecord: addRecord(record.Record) + 1, Fingerprint: record.Fingerprint, TTL: record.TTL,
			Receipt: kernel.Receipt{ID: record.ReservationID, At: record.At, Expires: record.Expires},
		}
	}
	return op, quotas
}

// movedIfLate returns the charges, with those whose period is final moved to the present.
func movedIfLate(charges []kernel.MeterCharge, now int64) []kernel.MeterCharge {
	moved := slices.Clone(charges)
	for i := range moved {
		if charge := &moved[i]; charge.IsFinal(now) {
			charge.MeterPeriod, charge.At = kernel.MeterPeriod{Start: now, End: now + 1}, now
		}
	}
	return moved
}

// ApplyDeferred adds each of the charges to the store, and returns an error or nil for each. After
// an error, a charge may be applied again if it has an idempotency record, or if the error is [kernel.ErrNotApplied].
func (c *Counters) ApplyDeferred(ctx context.Context, charges []*Deferred) []error {
	restored := sync.OnceValue(func() func([]byte) bool { return c.backend.Restored(ctx) })
	errs := make([]error, len(charges))
	var repeats []*Deferred
	for first := 0; first < len(charges); first += kernel.MaxBackgroundOps {
		var (
			ops     []*kernel.Op
			quotas  [][]Quota // for each op
			indexes []int     // for each op, its index in charges
		)
		for i := first; i < min(first+kernel.MaxBackgroundOps, len(charges)); i++ {
			op, included := charges[i].op(c.Now())
			if len(included) > 0 && !restored()(op.Records[0]) {
				errs[i] = ErrNotRestored
				continue
			}
			ops = append(ops, op)
			quotas = append(quotas, included)
			indexes = append(indexes, i)
		}
		for n, err := range c.backend.ApplyAll(ctx, ops) {
			if err == nil {
				err = c.reportQuotas(ops[n], quotas[n])
			}
			errs[indexes[n]] = err
			if d := charges[indexes[n]]; err == nil && d.repeatsAnother(ops[n]) {
				repeats = append(repeats, d.asRepeat())
			}
		}
	}
	if len(repeats) > 0 {
		c.ApplyDeferred(ctx, repeats) // These only explain a meter, so a failure is not retried.
	}
	return errs
}

// repeatsAnother reports whether d's operation found the record of another check. A record of
// the same time is d's own, from an attempt whose reply was lost.
func (d *Deferred) repeatsAnother(applied *kernel.Op) bool {
	return applied.Verdict == kernel.Replayed && applied.Metadata.At != d.Idempotency.At && len(d.Idempotency.IfRepeat) > 0
}

// asRepeat returns what d adds to its meter if it repeats another check. That counts once too.
func (d *Deferred) asRepeat() *Deferred {
	own := d.Idempotency
	return &Deferred{MeterRecord: d.MeterRecord, MeterCharges: own.IfRepeat, Idempotency: &IdempotencyRecord{
		Record: fmt.Appendf(nil, "%s%%repeat:%d", own.Record, own.At), At: own.At, TTL: own.TTL + kernel.ReplayWindow,
	}}
}

// reportQuotas reports the states of an applied operation's quotas. It does so for a repeat too,
// because the process that charged them may have died before it saved their checkpoints.
func (c *Counters) reportQuotas(op *kernel.Op, quotas []Quota) error {
	if op.Verdict == kernel.WrongPeriod || op.Verdict == kernel.Unreadable {
		return errNotCharged
	}
	for i, quota := range quotas {
		state := op.States[i]
		if op.Verdict.IsEvaluated() {
			state = op.Counters[i].Charge(state)
		}
		c.backend.QuotaCharged(quota, state, op.Now)
	}
	return nil
}
