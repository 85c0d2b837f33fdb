package local

import (
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// pendingCharges holds the amounts that have been allowed but not yet added to the
// store. Once it reaches [Capacity], it drops new records and reservations.
type pendingCharges struct {
	records      map[string][]charge           // by record name
	reservations map[int64]*offlineReservation // by ID
}

// charge is a counter whose Amount has yet to be added to the store.
type charge struct {
	kernel.Counter
	quota Quota // zero for a synced rule
	// windowEnd is the end of the window that the amount belongs to, or 0 if it has none.
	windowEnd int64
}

func (c charge) isQuota() bool { return c.quota.Period != "" }

// offlineReservation holds the quota charges of a reservation made during an outage.
// They are not sent until they are final, because the store could not refund them.
type offlineReservation struct {
	records [][]byte // one for each charge
	charges []charge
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

func (p *pendingCharges) len() int { return len(p.records) + len(p.reservations) }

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

func (p *pendingCharges) reserve(receipt kernel.Receipt, record []byte, c charge) {
	r := p.reservations[receipt.ID]
	if r == nil {
		if len(p.reservations) >= Capacity {
			return
		}
		r = &offlineReservation{expires: receipt.Expires}
		p.reservations[receipt.ID] = r
	}
	r.records = append(r.records, slices.Clone(record))
	r.charges = append(r.charges, c)
}

// updateReservation follows an applied Settle or Extend.
func (p *pendingCharges) updateReservation(op *kernel.Op) {
	switch r := p.reservations[op.Metadata.ID]; {
	case r == nil:
	case op.Verb == kernel.Extend:
		r.expires = max(r.expires, op.Metadata.Expires)
	default:
		for _, final := range op.Counters {
			if reserved := findCharge(r.charges, final.ID); reserved != nil {
				reserved.Amount = final.Amount
			}
		}
		p.finalize(op.Metadata.ID)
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
	r := p.reservations[id]
	delete(p.reservations, id)
	for i, c := range r.charges {
		if c.Amount > 0 {
			p.add(r.records[i], c)
		}
	}
}
