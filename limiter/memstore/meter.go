package memstore

import (
	"cmp"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// addToMeter adds an applied operation's meter charges, and drops the periods that are too old.
func (s *Store) addToMeter(op *kernel.Op) {
	if len(op.Meter.Charges) == 0 {
		return
	}
	target := s.ensureRecord(op, op.Meter.Record-1)
	target.totals = slices.DeleteFunc(target.totals, func(total kernel.MeterCharge) bool { return total.End+kernel.MeterRetention <= op.Now })
	for _, charge := range op.Meter.Charges {
		if op.Verb == kernel.Set {
			charge.Amount -= op.States[0].Used
		}
		charge.At = cmp.Or(charge.At, op.Now)
		if charge.Amount != 0 {
			target.totals = kernel.AddMeterCharge(target.totals, charge)
		}
		target.expires = max(target.expires, charge.End+kernel.MeterRetention)
	}
}

func (s *Store) readMeter(op *kernel.Op) {
	if meter := s.opRecords[op.Meter.Record-1]; meter != nil {
		op.Meter.Charges = slices.Clone(meter.totals)
	}
}
