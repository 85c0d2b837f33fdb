package limiter

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// MeterReading is one period of an account's meter. Amounts are as settled.
type MeterReading struct {
	Start, End time.Time
	// FirstUse is the time of the first charge that reached the period.
	FirstUse time.Time
	// Allowed counts the checks. Unconfirmed is how many of them were allowed without the store.
	Allowed, Unconfirmed int64
	// Repeated counts further checks that were allowed without the store, and turned out to be
	// repeats under an idempotency key. They are in no other total.
	Repeated int64
	// Corrections counts the refunds and the excesses that the store has settled. Like Allowed, it only
	// grows, so a caller that counts them too can tell whether the store has lost any.
	Corrections int64
	Cost        int64
	// Drawn is the part of the spend that came from the account's balance.
	Drawn int64
	// Units has the units that a rule counted or a price named, by name.
	Units map[string]int64
	// Quotas has the monthly quotas per account or key, each summed over the account's
	// keys. Unlike the other totals, these follow [Limiter.Set].
	Quotas map[MeteredQuota]int64
}

// MeteredQuota identifies a monthly quota in a [MeterReading].
type MeteredQuota struct {
	Rule string // in lower case
	Per  Per
	// Shadow is set for what was allowed while the quota was a shadow rule. That includes what it
	// would have refused, which its counter lacks.
	Shadow bool
	// IsMoney is as in a [Quota].
	IsMoney bool
}

// ReadMeters returns the periods of each account's meter, in no particular order. Call
// [Limiter.FlushDue] first to include this limiter's unconfirmed checks.
func (l *Limiter) ReadMeters(ctx context.Context, accounts []string) ([][]MeterReading, error) {
	ops := make([]*kernel.Op, len(accounts))
	for i := range ops {
		ops[i] = &kernel.Op{Verb: kernel.ReadMeter}
	}
	return l.readMeters(ctx, accounts, ops)
}

// ReadMetersAndBalances is [Limiter.ReadMeters] and [Limiter.ReadBalances] in one atomic step for each
// account, so that what its periods have drawn agrees with its balance.
func (l *Limiter) ReadMetersAndBalances(ctx context.Context, accounts []string) ([][]MeterReading, []*Balance, error) {
	ops, balances := make([]*kernel.Op, len(accounts)), make([]*Balance, len(accounts))
	for i, account := range accounts {
		ops[i] = balanceOp(kernel.ReadMeter, account)
	}
	readings, err := l.readMeters(ctx, accounts, ops)
	for i := range readings {
		balances[i] = balanceOf(accounts[i], ops[i].States[0])
	}
	return readings, balances, err
}

// readMeters adds each account's meter to its operation, and applies them.
func (l *Limiter) readMeters(ctx context.Context, accounts []string, ops []*kernel.Op) ([][]MeterReading, error) {
	for i, op := range ops {
		op.Records = append(op.Records, appendMeterRecordName(nil, accounts[i]))
		op.Meter.Record = uint8(len(op.Records))
	}
	readings := make([][]MeterReading, 0, len(ops))
	for chunk := range slices.Chunk(ops, kernel.MaxBackgroundOps) {
		if err := cmp.Or(l.applyAll(ctx, chunk)...); err != nil {
			return nil, err
		}
		for _, op := range chunk {
			readings = append(readings, meterReadings(op.Meter.Charges))
		}
	}
	return readings, nil
}

func meterReadings(totals []kernel.MeterCharge) (readings []MeterReading) {
	indexes := map[kernel.MeterPeriod]int{}
	for _, total := range totals {
		if _, known := indexes[total.MeterPeriod]; !known {
			indexes[total.MeterPeriod] = len(readings)
			readings = append(readings, MeterReading{
				Start: time.UnixMilli(total.Start), End: time.UnixMilli(total.End), FirstUse: time.UnixMilli(total.At),
				Units: map[string]int64{}, Quotas: map[MeteredQuota]int64{},
			})
		}
		readings[indexes[total.MeterPeriod]].set(total.Figure, total.Amount)
	}
	return readings
}

func (m *MeterReading) set(figure string, total int64) {
	figure, isShadow := strings.CutPrefix(figure, figureShadowPrefix)
	figure, isMoney := strings.CutPrefix(figure, figureMoneyPrefix)
	kind, name, _ := strings.Cut(figure, ":")
	switch {
	case figure == figureAllowed:
		m.Allowed = total
	case figure == figureUnconfirmed:
		m.Unconfirmed = total
	case figure == figureRepeated:
		m.Repeated = total
	case figure == figureCorrections:
		m.Corrections = total
	case figure == figureCost:
		m.Cost = total
	case figure == figureDrawn:
		m.Drawn = total
	case strings.HasPrefix(figure, figureUnitPrefix):
		m.Units[name] = total
	case Per(kind) == PerAccount, Per(kind) == PerKey:
		m.Quotas[MeteredQuota{Rule: name, Per: Per(kind), Shadow: isShadow, IsMoney: isMoney}] = total
	}
}
