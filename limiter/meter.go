package limiter

import (
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// MeterGrace is how long after its end a meter's period can still change. A charge that
// reaches the store later than that gets a period of its own, at the time of its arrival.
const MeterGrace = kernel.MeterGrace * time.Millisecond

// A Meter totals what an account is allowed in each period, for a bill. It refuses nothing.
//
// The store adds a check to the meter in the same atomic step that allows it, and likewise
// a settlement, so neither a lost reply nor a crash can make the two differ. A check that
// is allowed without the store is added in the background, as unconfirmed. A store keeps
// a period for 70 days after its end: see [Limiter.ReadMeters].
type Meter interface {
	// MeterPeriod returns the period that contains t: start ≤ t < end. It is called
	// during a check, so it must be quick.
	MeterPeriod(t time.Time) (start, end time.Time)
}

// MeterAmount is what a check adds to one of a meter's totals.
type MeterAmount struct {
	// Figure names the total. It is opaque, and later versions can read it.
	Figure string
	// Counts is CountsCost, CountsRequests or the name of a unit.
	Counts string
	Amount int64
}

func (a MeterAmount) charge() kernel.MeterCharge {
	charge := kernel.MeterCharge{Figure: a.Figure, Amount: a.Amount}
	if IsUnit(a.Counts) {
		charge.Unit = a.Counts
	}
	return charge
}

// Metering is what a reservation added to a meter.
type Metering struct {
	Meter   Meter
	Amounts []MeterAmount
}

// Stored totals are found by these names, so they must never change. A quota's figure is
// its Per, a colon and its name. Before that come figureShadowPrefix and figureMoneyPrefix, if they apply.
const (
	figureAllowed      = "allowed"
	figureUnconfirmed  = "unconfirmed"
	figureRepeated     = "repeated"
	figureCorrections  = "corrections"
	figureCost         = "cost"
	figureDrawn        = "drawn"
	figureUnitPrefix   = "unit:"
	figureShadowPrefix = "shadow:"
	figureMoneyPrefix  = "money:"
)

// quotaFigure returns the figure of a monthly quota per account or key, and "" for any other rule.
func quotaFigure(rule *Rule) string {
	if rule.Period != Month || (rule.Per != PerAccount && rule.Per != PerKey) {
		return ""
	}
	figure := string(rule.Per) + ":" + strings.ToLower(rule.Name)
	if rule.isMoney {
		figure = figureMoneyPrefix + figure
	}
	if rule.Shadow {
		return figureShadowPrefix + figure
	}
	return figure
}

// addMeteredUnit makes the plan's checks meter the unit that a rule counts, if it counts one.
func (p *Plan) addMeteredUnit(counts string) {
	unit := MeterAmount{Figure: figureUnitPrefix + counts, Counts: counts}
	if IsUnit(counts) && !slices.Contains(p.meteredUnits, unit) {
		p.meteredUnits = append(p.meteredUnits, unit)
	}
}

// listMeterAmounts finds what the check adds to its meter if it is allowed. Amounts of 0
// are listed too, because a settlement may raise them.
func (e *evaluation) listMeterAmounts(r *Request) {
	e.metered = append(e.metered, MeterAmount{figureAllowed, CountsRequests, 1}, MeterAmount{figureCost, CountsCost, e.cost})
	for _, unit := range r.Plan.meteredUnits {
		unit.Amount = e.unit(r, unit.Counts)
		e.metered = append(e.metered, unit)
	}
	for _, rule := range e.rules {
		if rule.meterFigure != "" {
			e.metered = append(e.metered, MeterAmount{rule.meterFigure, rule.Counts, rule.amount})
		}
	}
}

func appendMeterRecordName(name []byte, account string) []byte {
	subject := Subject{Account: account}
	return append(subject.appendRecordName(name, nil, byAccount), "%meter"...)
}

// addMeterCharges makes op add amounts to the account's meter, at the store's time.
func (op *operation) addMeterCharges(account string, amounts []MeterAmount) {
	index := op.AddRecord()
	op.Records[index] = appendMeterRecordName(op.Records[index], account)
	op.Meter.Record = uint8(index) + 1
	for _, amount := range amounts {
		op.Meter.Charges = append(op.Meter.Charges, amount.charge())
	}
}

// meterChanges returns the differences between the reservation's amounts and the final ones.
func (r *Reservation) meterChanges(final *Request) (refunds, excesses []MeterAmount) {
	if r.Metering == nil {
		return nil, nil
	}
	for _, change := range r.Metering.Amounts {
		amount, given := final.finalAmount(change.Counts)
		change.Amount = amount - change.Amount
		switch {
		case given && change.Amount < 0:
			refunds = append(refunds, change)
		case given && change.Amount > 0:
			excesses = append(excesses, change)
		}
	}
	return refunds, excesses
}

// addMeterCorrections makes op replace a reservation's amounts with the final ones. An excess
// is charged now, and a refund at the time of the reservation, unless that period is final.
func (op *operation) addMeterCorrections(r *Reservation, final *Request, now time.Time) {
	refunds, excesses := r.meterChanges(final)
	switch {
	case len(refunds)+len(excesses) == 0:
	case meterPeriod(final.Meter, r.At).IsFinal(now.UnixMilli()):
		op.addMeterCharges(r.Account, asCorrection(slices.Concat(refunds, excesses)))
	default:
		op.addMeterCharges(r.Account, asCorrection(excesses))
		op.Meter.Charges = append(op.Meter.Charges, meterChargesAt(final.Meter, r.At, asCorrection(refunds)...)...)
	}
}

// localMeterCorrections are all at the time of the reservation, since it reaches the store only as a whole.
func (r *Reservation) localMeterCorrections(final *Request) []kernel.MeterCharge {
	return meterChargesAt(final.Meter, r.At, slices.Concat(r.meterChanges(final))...)
}

func asCorrection(changes []MeterAmount) []MeterAmount {
	if len(changes) == 0 {
		return nil
	}
	return append(changes, MeterAmount{Figure: figureCorrections, Amount: 1})
}

// setMeterPeriod gives the charges that are made at the store's time the period that contains now.
func (op *operation) setMeterPeriod(meter Meter, now time.Time) {
	if op.Meter.Record == 0 {
		return
	}
	period := meterPeriod(meter, now)
	for i := range op.Meter.Charges {
		if charge := &op.Meter.Charges[i]; charge.At == 0 {
			charge.MeterPeriod = period
		}
	}
}

func meterPeriod(meter Meter, t time.Time) kernel.MeterPeriod {
	start, end := meter.MeterPeriod(t)
	return kernel.MeterPeriod{Start: start.UnixMilli(), End: end.UnixMilli()}
}

// finishMetering fills in what an allowed check adds to its meter. A check that did not need
// the store is added in the background, so that a meter costs a round trip only if it counts money.
func (l *Limiter) finishMetering(r *Request, d *Decision) {
	e := &d.scratch
	if d.Reservation != nil {
		d.Reservation.Metering = &Metering{Meter: r.Meter, Amounts: slices.Clone(e.metered)}
	}
	if d.Replayed {
		return
	}
	d.Metered, d.Unconfirmed = e.metered, d.Failure != nil || e.shared.Meter.Record == 0
	if d.Unconfirmed && d.Failure == nil {
		l.chargeLater(r, d)
	}
}

// meterChargesAt returns charges for an earlier time.
func meterChargesAt(meter Meter, at time.Time, amounts ...MeterAmount) (charges []kernel.MeterCharge) {
	for _, amount := range amounts {
		charge := amount.charge()
		charge.MeterPeriod, charge.At = meterPeriod(meter, at), at.UnixMilli()
		charges = append(charges, charge)
	}
	return charges
}
