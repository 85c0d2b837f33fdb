package limiter

import (
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// part is the rules of a decision that one store counts, as an operation.
type part struct {
	kernel.Op
	rules   []uint8           // for each counter, its index in the decision's Rules
	records [identities]uint8 // for each identity, 1 + the index of its record
}

func (p *part) reset(verb kernel.Verb) {
	p.Reset(verb, 0)
	p.rules, p.records = p.rules[:0], [identities]uint8{}
}

// charged reports whether the store took the part's amounts.
func (p *part) charged() bool {
	return p.Verb == kernel.Take && p.Verdict == kernel.Admitted
}

// place puts the counter of the decision's i-th rule into a part.
func (d *Decision) place(p *part, r *Request, i int) {
	rule := &d.matches[i]
	p.rules, p.Counters = append(p.rules, uint8(i)), append(p.Counters, rule.counter)
	counter, who := &p.Counters[len(p.Counters)-1], r.identity(rule.Per)
	counter.Amount = rule.amount
	counter.Free = rule.free && !d.Rules[i].Refuses // a limit of 0 blocks everything
	if counter.Shadow = rule.Shadow && p.Verb <= kernel.Peek; counter.Shadow && d.Rules[i].Refuses {
		counter.Capacity = 0 // or a leaky bucket would take an amount above its limit
	}

	if shared := p.records[who]; shared != 0 && !counter.Kind.StoredApart() {
		counter.Record = shared - 1
		return
	}
	index := p.AddRecord()
	p.Records[index] = r.appendRecordName(p.Records[index], r.Plan, who)
	if counter.Record = uint8(index); counter.Kind.StoredApart() {
		p.Records[index] = appendRuleSuffix(p.Records[index], counter.ID)
	} else {
		p.records[who] = counter.Record + 1
	}
}

// placeAll makes every rule the store's, and returns that part.
func (d *Decision) placeAll(r *Request, verb kernel.Verb) *part {
	d.shared.reset(verb)
	for i := range d.matches {
		d.place(&d.shared, r, i)
	}
	return &d.shared
}

// placeQuotas gives each quota of a part the period that contains now.
func (d *Decision) placeQuotas(p *part, calendar Calendar, now time.Time) {
	for i, index := range p.rules {
		if period := d.matches[index].Period; period != "" {
			start, end := calendar.Bounds(period, now)
			p.Counters[i].Start, p.Counters[i].End = start.UnixMilli(), end.UnixMilli()
			d.Rules[index].Window = end.Sub(start)
		}
	}
}

// unchargedShadows spares a check without shadow rules the search for them.
func (d *Decision) unchargedShadows(p *part) kernel.CounterSet {
	if d.shadows == 0 {
		return 0
	}
	return p.UnchargedShadows()
}

// derive turns a store's answer into figures. Charged says whether the amounts
// were taken, and stay so.
func (d *Decision) derive(p *part, charged bool) {
	d.At = time.UnixMilli(p.Now)
	uncharged := d.unchargedShadows(p)
	for i, index := range p.rules {
		counter, state, standing := &p.Counters[i], p.States[i], &d.Rules[index]
		if !counter.Shadow && !counter.Free && !d.Replayed {
			d.Delay = max(d.Delay, milliseconds(counter.Delay(state, p.Now)))
		}
		switch {
		case d.Replayed:
			standing.Refuses = false
		case charged && !uncharged.Has(i):
			if counter.Amount > 0 {
				state = counter.Charge(state)
			}
		case !standing.Refuses && !counter.Admits(state, p.Now):
			standing.Refuses, standing.RetryAfter = true, milliseconds(counter.AdmitsAt(state)-p.Now)
		}
		standing.Used = counter.Level(state, p.Now)
		standing.Remaining = counter.Remaining(state, p.Now)
		standing.ResetAfter = max(milliseconds(counter.ResetAt(state, p.Now)-p.Now), standing.RetryAfter)
		d.known |= 1 << index
	}
}
