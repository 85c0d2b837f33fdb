package local

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// pendingCharges holds the amounts that have been allowed but not yet added to the
// store. Once one of its fields reaches [Capacity], it drops new items for that field.
type pendingCharges struct {
	records map[string][]charge // by record name
	meters  map[meterKey]*Deferred
	// idempotent holds the charges that have an idempotency record, which cannot be summed.
	idempotent   []*Deferred
	reservations map[int64]*offlineReservation // by ID
}

type meterKey struct {
	record string
	period kernel.MeterPeriod
}

func newPendingCharges() pendingCharges {
	return pendingCharges{records: map[string][]charge{}, meters: map[meterKey]*Deferred{}, reservations: map[int64]*offlineReservation{}}
}

// charge is a counter whose Amount has yet to be added to the store.
type charge struct {
	kernel.Counter
	quota Quota // zero for a synced rule
	// windowEnd is the end of the window that the amount belongs to, or 0 if it has none.
	windowEnd int64
}

func (c charge) isQuota() bool { return c.quota.Period != "" }

// offlineReservation holds the charges of a reservation made during an outage.
// They are not sent until they are final, because the store could not refund them.
type offlineReservation struct {
	*Deferred
	expires int64
}

func findCharge(charges []charge, counterID uint32) *charge {
	for i := range charges {
		if charges[i].ID == counterID {
			return &charges[i]
		}
	}
	return nil
}

func (p *pendingCharges) len() int {
	return len(p.records) + len(p.meters) + len(p.idempotent) + len(p.reservations)
}

// add sums the charges to one counter within a window. Of two windows, it keeps the later.
func (p *pendingCharges) add(record []byte, c charge) {
	charges, exists := p.records[string(record)]
	if !exists && len(p.records) >= Capacity {
		return
	}
	c.Record, c.Shadow = 0, false // A flush sends each record alone, and charges unconditionally.
	switch existing := findCharge(charges, c.ID); {
	case existing == nil:
		p.records[string(record)] = append(charges, c)
	case existing.windowEnd == c.windowEnd:
		c.Amount = min(c.Amount+existing.Amount, kernel.MaxUsed)
		*existing = c
	case existing.windowEnd < c.windowEnd:
		*existing = c
	}
}

func (p *pendingCharges) clear(record []byte, counterID uint32) {
	if existing := findCharge(p.records[string(record)], counterID); existing != nil {
		existing.Amount = 0
	}
}

// removeQuotas leaves only the synced rules' charges under one record name.
func removeQuotas(records map[string][]charge, name string) {
	records[name] = slices.DeleteFunc(records[name], charge.isQuota)
	if len(records[name]) == 0 {
		delete(records, name)
	}
}

// addDeferred sums a charge with those of the same quotas and meter, unless it has an idempotency record.
func (p *pendingCharges) addDeferred(d *Deferred) {
	if d.Idempotency != nil {
		if len(p.idempotent) < Capacity {
			p.idempotent = append(p.idempotent, d)
		}
		return
	}
	for _, quota := range d.Quotas {
		if quota.Amount > 0 {
			p.add(quota.Record, charge{Counter: quota.counter(), quota: quota.Quota, windowEnd: quota.End})
		}
	}
	if len(d.MeterCharges) == 0 {
		return
	}
	key := meterKey{string(d.MeterRecord), d.MeterCharges[0].MeterPeriod}
	if sum := p.meters[key]; sum != nil {
		sum.addToMeter(d.MeterCharges)
		sum.hasFailed = sum.hasFailed || d.hasFailed
	} else if len(p.meters) < Capacity {
		p.meters[key] = &Deferred{Account: d.Account, MeterRecord: d.MeterRecord, MeterCharges: d.MeterCharges, hasFailed: d.hasFailed}
	}
}

// takeDeferred removes and returns the meters' charges, and those that have an idempotency record.
func (p *pendingCharges) takeDeferred() []*Deferred {
	taken := slices.AppendSeq(p.idempotent, maps.Values(p.meters))
	p.idempotent, p.meters = nil, map[meterKey]*Deferred{}
	return taken
}

// takeQuotas removes and returns the quotas' summed charges.
func (p *pendingCharges) takeQuotas() (taken []*Deferred) {
	for name, charges := range p.records {
		for _, c := range charges {
			if c.isQuota() && c.Amount > 0 {
				taken = append(taken, &Deferred{Account: c.quota.Account, Quotas: []QuotaCharge{NewQuotaCharge(c.quota, []byte(name), &c.Counter)}})
			}
		}
		removeQuotas(p.records, name)
	}
	return taken
}

func (p *pendingCharges) reserve(receipt kernel.Receipt, d *Deferred) {
	if len(p.reservations) < Capacity {
		p.reservations[receipt.ID] = &offlineReservation{Deferred: d, expires: receipt.Expires}
	}
}

func (p *pendingCharges) finalizeExpired(now int64) {
	for id, r := range p.reservations {
		if r.expires <= now {
			p.finalize(id)
		}
	}
}

// finalize turns a reservation's charges into ordinary pending charges.
func (p *pendingCharges) finalize(id int64) {
	p.addDeferred(p.reservations[id].Deferred)
	delete(p.reservations, id)
}
