package kernel

const (
	// MeterGrace is how long after its end a meter's period still takes late charges.
	MeterGrace = 72 * 60 * 60 * 1000
	// MeterRetention is how long after its end a store keeps a meter's period. That period may be
	// only the first part of a month, which is read for the last time after the month has ended.
	MeterRetention = 70 * 24 * 60 * 60 * 1000
	// MaxMeterCharges is the most meter charges that one operation may have. With those of 64
	// counters, their amounts fit the 255 that a call to Redis can carry.
	MaxMeterCharges = 190
)

// Meter is the optional part of an operation that adds to an account's totals. A meter
// refuses nothing, and is a record of its own with a total for each figure and period.
//
// The store adds the charges if and only if it applies the rest of the operation. For a
// Set, it first subtracts what the operation's counter had used.
type Meter struct {
	// Record is 1 + an index into Op.Records, or 0 if the operation has no meter.
	Record uint8
	// Charges are the amounts to add. A ReadMeter fills them in with the totals.
	Charges []MeterCharge
}

// MeterPeriod includes Start but not End.
type MeterPeriod struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// IsFinal reports whether the period takes no more charges. That begins a minute early, because
// a charge takes a moment to arrive, and clocks differ.
func (p MeterPeriod) IsFinal(now int64) bool {
	const margin = 60_000
	return now >= p.End+MeterGrace-margin
}

// MeterCharge is an amount for one figure of a meter. Its JSON is part of a saved pending charge.
type MeterCharge struct {
	MeterPeriod
	// At is when the amount was used. If it is 0, that is now, and the verdict is WrongPeriod
	// unless the period includes now. In a total, it is the At of the period's first charge.
	At int64 `json:"at"`
	// Figure is a name without white space.
	Figure string `json:"figure"`
	// Unit is the unit that the figure counts, if any. A store may use it to group figures.
	Unit   string `json:"unit,omitempty"`
	Amount int64  `json:"amount"` // negative for a refund
}

// Covers reports whether every charge that is made now is in the period that includes now.
func (m *Meter) Covers(now int64) bool {
	for i := range m.Charges {
		if charge := &m.Charges[i]; charge.At == 0 && (now < charge.Start || now >= charge.End) {
			return false
		}
	}
	return true
}

// AddMeterCharge adds a charge to the total of its figure and period. A new total takes
// the At of its period's other totals. A total that would overflow stays as it is.
func AddMeterCharge(totals []MeterCharge, charge MeterCharge) []MeterCharge {
	for i := range totals {
		total := &totals[i]
		if total.MeterPeriod != charge.MeterPeriod {
			continue
		}
		charge.At = total.At
		if total.Figure != charge.Figure {
			continue
		}
		if sum := total.Amount + charge.Amount; (sum > total.Amount) == (charge.Amount > 0) {
			total.Amount = sum
		}
		return totals
	}
	return append(totals, charge)
}
