package redisstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// A meter is a Redis hash. A field is a period and one or more figures, and its value
// counts for each of those figures:
//
//	1772323200000-1775001600000 allowed cost account:monthly  →  8200
//	1772323200000-1775001600000 unit:tokens                   →  1640512
//	1772323200000-1775001600000 @                             →  1772323260431
//
// Figures that an operation raises by the same amount share a field, so the commonest
// check costs one HINCRBY. Figures of different units never do, or a hash would get a field
// for every combination of units.
//
// Other releases read these hashes, so the format must not change.
const (
	// firstUseFigure holds the time of the period's first charge.
	firstUseFigure = "@"
	// meterFieldFormat tells Lua's struct library how to read what [appendMeterField] encodes.
	meterFieldFormat = "<ddds"
)

// meterField is a field of a meter's hash, and the time of a charge to it.
type meterField struct {
	period  kernel.MeterPeriod
	at      int64
	figures string
}

// meterCell is one field of one meter, by their indexes in a batch.
type meterCell struct{ meter, field byte }

// addMeter appends the index of an operation's meter among the other keys, or 0 if it has none. After a
// meter's index come the number of its charges, and the indexes of each one's cell and amount.
func (b *batch) addMeter(op *kernel.Op) {
	meter := b.internOptionalKey(op, op.Meter.Record)
	b.ops = append(b.ops, meter)
	if meter == 0 {
		return
	}
	b.hasMeters = true
	count, charges := len(b.ops), op.Meter.Charges
	b.ops = append(b.ops, 0)
	for i := range charges {
		sharesField := func(other kernel.MeterCharge) bool { return canShareField(&charges[i], &other) }
		isNeeded := charges[i].Amount != 0 || op.Verb == kernel.Set
		if isNeeded && !slices.ContainsFunc(charges[:i], sharesField) {
			cell := meterCell{meter, b.internMeterField(charges[i:])}
			b.ops = append(b.ops, b.meterCells.intern(cell), b.amounts.intern(charges[i].Amount))
			b.ops[count]++
		}
	}
}

func canShareField(a, b *kernel.MeterCharge) bool {
	return a.Amount == b.Amount && a.Unit == b.Unit && a.MeterPeriod == b.MeterPeriod && a.At == b.At
}

// internMeterField returns the field of the first of the charges, which it shares with those that can.
func (b *batch) internMeterField(charges []kernel.MeterCharge) byte {
	first := &charges[0]
	b.figures = b.figures[:0]
	for i := range charges {
		if canShareField(first, &charges[i]) {
			b.figures = append(append(b.figures, ' '), charges[i].Figure...)
		}
	}
	// Only a direct lookup spares a known field the allocation of its string.
	if index, known := b.meterFields.indexes[meterField{first.MeterPeriod, first.At, string(b.figures)}]; known {
		return index
	}
	return b.meterFields.intern(meterField{first.MeterPeriod, first.At, string(b.figures)})
}

func appendMeterField(packed []byte, f meterField) []byte {
	packed = appendDoubles(packed, f.period.Start, f.period.End, f.at)
	return fmt.Appendf(packed, "%d-%d%s\x00", f.period.Start, f.period.End, f.figures)
}

func appendMeterCell(packed []byte, c meterCell) []byte { return append(packed, c.meter, c.field) }

// decodeMeter turns a hash, as a line for each field and each value, into a total for each figure.
// It skips the fields that it cannot read, which only a later release can have written.
func decodeMeter(hash string) (totals []kernel.MeterCharge) {
	firstUses := map[kernel.MeterPeriod]int64{}
	for lines := strings.Split(hash, "\n"); len(lines) >= 2; lines = lines[2:] {
		var period kernel.MeterPeriod
		var value int64
		bounds, figures, _ := strings.Cut(lines[0], " ")
		if _, err := fmt.Sscanf(bounds+" "+lines[1], "%d-%d %d", &period.Start, &period.End, &value); err != nil {
			continue
		}
		if figures == firstUseFigure {
			firstUses[period] = value
			continue
		}
		for figure := range strings.FieldsSeq(figures) {
			totals = kernel.AddMeterCharge(totals, kernel.MeterCharge{MeterPeriod: period, Figure: figure, Amount: value})
		}
	}
	for i := range totals {
		totals[i].At = firstUses[totals[i].MeterPeriod]
	}
	return totals
}
