package limiter

import (
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// ledger holds what a limiter has admitted without telling its store: under
// synced rules, and under quotas while the store was down.
type ledger struct {
	mu      sync.Mutex
	debts   map[string]*debt  // by record name
	pledges map[int64]*pledge // by reservation
	timer   *time.Timer       // set while a flush is due
	// flushed is when the timer last flushed, or else when the limiter was made.
	flushed time.Time

	flushing sync.Mutex
}

// debt is what is owed to one record.
type debt struct {
	subject Subject
	entries []entry
}

// entry is a counter whose Amount is owed.
type entry struct {
	kernel.Counter
	rule *Rule
	// until is the end of the window that the amount belongs to, if it has one.
	until int64
}

func (e entry) isQuota() bool {
	return e.rule.Period != ""
}

// owe notes those counters of a part that pick accepts, as it leaves them.
func (l *Limiter) owe(r *Request, d *Decision, p *part, pick func(counter int, e *entry) bool) {
	var e entry
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	for i, index := range p.rules {
		if e = (entry{Counter: p.Counters[i], rule: &d.matches[index].Rule}); pick(i, &e) {
			l.ledger.add(p.Records[e.Record], &r.Subject, e)
		}
	}
	l.scheduleFlush(shortestPause)
}

// add needs the lock.
func (b *ledger) add(record []byte, subject *Subject, e entry) {
	owed := b.debts[string(record)]
	if owed == nil {
		if len(b.debts) >= localCapacity {
			return
		}
		if owed = (&debt{subject: *subject}); b.debts == nil {
			b.debts = map[string]*debt{}
		}
		b.debts[string(record)] = owed
	}
	e.Record, e.Shadow = 0, false
	switch known := owed.find(e.ID); {
	case known == nil:
		owed.entries = append(owed.entries, e)
	case known.until == e.until:
		e.Amount = min(e.Amount+known.Amount, kernel.MaxUsed)
		*known = e
	case known.until < e.until:
		*known = e
	}
}

// find returns a counter's entry, if it has one. A nil debt has none.
func (d *debt) find(id uint32) *entry {
	if d == nil {
		return nil
	}
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.ID == id }); i >= 0 {
		return &d.entries[i]
	}
	return nil
}

func (b *ledger) forgive(record []byte, id uint32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.debts[string(record)].find(id); known != nil {
		known.Amount = 0
	}
}

// take empties the ledger.
func (b *ledger) take() map[string]*debt {
	b.mu.Lock()
	defer b.mu.Unlock()
	debts := b.debts
	b.debts = make(map[string]*debt, len(debts))
	return debts
}
