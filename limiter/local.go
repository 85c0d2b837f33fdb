package limiter

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

type fleet struct {
	rank, size int64
}

// SetFleet says that size limiters divide the limits among them, and that this
// is the one of that rank, from 0. Until then it is alone. What is left of a
// limit after equal shares goes to the lowest ranks.
func (l *Limiter) SetFleet(rank, size int) {
	l.fleet.Store(&fleet{rank: int64(max(rank, 0)), size: int64(max(size, 1))})
}

func (f *fleet) share(whole int64) int64 {
	if f.rank < whole%f.size {
		return whole/f.size + 1
	}
	return whole / f.size
}

// divide cuts a counter down to a share. One too small for a single check would
// refuse a subject that has spent nothing, for good.
func (f *fleet) divide(counter *kernel.Counter) {
	counter.Limit, counter.Capacity = max(f.share(counter.Limit), 1), max(f.share(counter.Capacity), counter.Need())
}

// isDivided reports whether the rule is counted against this limiter's share.
func (r *Rule) isDivided(degraded bool) bool {
	return r.Consistency == Divided || (degraded && r.OnFailure == FailLocal)
}

// split deals the decision's rules to its two parts.
func (l *Limiter) split(r *Request, d *Decision, verb kernel.Verb, syncedIsLocal bool) {
	d.shared.reset(verb)
	d.local.reset(verb)
	for i := range d.matches {
		if how := d.matches[i].Consistency; l.remote != nil && (how == Divided || (how == Synced && syncedIsLocal)) {
			d.place(&d.local, r, i)
		} else {
			d.place(&d.shared, r, i)
		}
	}
	l.divide(d, &d.local, false)
}

// divide cuts a part's divided counters down to this limiter's share.
func (l *Limiter) divide(d *Decision, p *part, degraded bool) {
	for i, index := range p.rules {
		if d.matches[index].isDivided(degraded) && !d.Rules[index].Refuses {
			l.fleet.Load().divide(&p.Counters[i])
		}
	}
}

// storeTime is the store's clock, as far as reconciling has shown it.
func (l *Limiter) storeTime() int64 {
	return l.now().UnixMilli() + l.skew.Load()
}

func (l *Limiter) applyLocally(r *Request, d *Decision, p *part) {
	p.Now = l.storeTime()
	d.placeQuotas(p, r.Calendar, time.UnixMilli(p.Now))
	l.applyToMemory(&p.Op)
}

func (l *Limiter) applyToMemory(op *kernel.Op) {
	_ = l.memory.Apply(context.Background(), op) // cannot fail
}

// giveBack undoes the charge of a local part.
func (l *Limiter) giveBack(p *part) {
	undo := kernel.Op{Verb: kernel.GiveBack, Records: p.Records, Now: l.storeTime()}
	uncharged := p.UnchargedShadows()
	for i, counter := range p.Counters {
		if counter.Amount > 0 && !uncharged.Has(i) {
			undo.Counters, undo.Given = append(undo.Counters, counter), append(undo.Given, counter.Charge(p.States[i]))
		}
	}
	l.applyToMemory(&undo)
}

// deriveLocal is [Decision.derive] for the local part. A divided rule shows its
// whole limit, as if the other limiters had spent what this one has.
func (l *Limiter) deriveLocal(d *Decision, charged, degraded bool) {
	d.derive(&d.local, charged)
	size := l.fleet.Load().size
	for _, index := range d.local.rules {
		if s := &d.Rules[index]; size > 1 && s.Rule.isDivided(degraded) {
			s.Remaining = max(min(s.Remaining*size, s.Limit-s.Used), 0)
			s.Used = max(s.Limit-s.Remaining, s.Used)
		}
	}
}

// cannotSync returns why the store of a check's synced rules is down, if it is.
func (l *Limiter) cannotSync(d *Decision) error {
	for _, index := range d.local.rules {
		if d.matches[index].Consistency == Synced {
			return l.remote.Down(d.local.Records[0])
		}
	}
	return nil
}

// oweSynced notes what the synced rules took. Even after a refusal they are
// noted, with nothing, so that their counters are read again.
func (l *Limiter) oweSynced(r *Request, d *Decision, p *part, charged bool) {
	uncharged := d.unchargedShadows(p)
	l.owe(r, d, p, func(i int, e *entry) bool {
		if !charged || uncharged.Has(i) {
			e.Amount = 0
		}
		if e.Kind == kernel.Fixed || e.Kind == kernel.Sliding {
			e.until = p.States[i].Stamp
		}
		return e.rule.Consistency == Synced
	})
}

// rereadSynced has the synced counters read again that the store changed itself.
func (l *Limiter) rereadSynced(r *Request, d *Decision) {
	if l.remote != nil && slices.ContainsFunc(d.matches, func(m match) bool { return m.Consistency == Synced }) {
		l.oweSynced(r, d, &d.shared, false)
	}
}
