package limiter

import (
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// pledge is what a reservation that was made without the store owes to quotas. It
// becomes a debt once the amounts are final, since a paid debt cannot be refunded.
type pledge struct {
	subject Subject
	records [][]byte // for each entry
	entries []entry
	expires int64
}

// pledgeQuotas notes the quotas of the shared part under the local part's reservation.
func (l *Limiter) pledgeQuotas(r *Request, d *Decision) {
	p, made := &d.shared, &pledge{subject: r.Subject, expires: d.local.Terms.Expires}
	for i, index := range p.rules {
		if e := (entry{Counter: p.Counters[i], rule: &d.matches[index].Rule, until: p.Counters[i].End}); e.isQuota() {
			made.records, made.entries = append(made.records, slices.Clone(p.Records[e.Record])), append(made.entries, e)
		}
	}
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	if len(made.entries) > 0 && len(l.ledger.pledges) < localCapacity {
		l.ledger.pledges[d.local.Terms.ID] = made
		l.scheduleFlush(shortestPause)
	}
}

// revisePledge follows the settling or extending of a reservation, if it has one.
func (b *ledger) revisePledge(id int64, op *kernel.Op) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch p := b.pledges[id]; {
	case p == nil:
	case op.Verb == kernel.Extend:
		p.expires = max(p.expires, op.Terms.Expires)
	default:
		for _, final := range op.Counters {
			if i := slices.IndexFunc(p.entries, func(e entry) bool { return e.ID == final.ID }); i >= 0 {
				p.entries[i].Amount = final.Amount
			}
		}
		b.redeem(id, p)
	}
}

// redeemUntil makes debts of the pledges that expire by then.
func (b *ledger) redeemUntil(then int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, p := range b.pledges {
		if p.expires <= then {
			b.redeem(id, p)
		}
	}
}

// redeem needs the lock.
func (b *ledger) redeem(id int64, p *pledge) {
	delete(b.pledges, id)
	for i, e := range p.entries {
		if e.Amount > 0 {
			b.add(p.records[i], &p.subject, e)
		}
	}
}
