package memstore

import (
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// record holds the counters of one subject, or else one sliding log, the
// leases of one rule, or one memo.
type record struct {
	name    string
	entries []entry
	log     kernel.Log
	leases  []lease
	memo    *memo
	expires int64 // with its longest entry
	// queuedFor is the record's time in the expiry queue, or 0 before it has
	// one. It lags behind expires, so that a charge need not reorder the queue.
	queuedFor int64
	place     int // its index there
}

type entry struct {
	id    uint32
	state kernel.State
}

// read returns a counter's state at now. A nil record is an empty one.
func (r *record) read(counter *kernel.Counter, now int64) kernel.State {
	switch {
	case !counter.Kind.StoredApart():
	case r == nil:
		return kernel.State{Stamp: now}
	case counter.Kind == kernel.Logged:
		return r.log.Read(counter, now)
	default:
		return kernel.State{Stamp: now, Used: int64(len(r.leases) - r.expiredBy(now))}
	}
	stored := r.find(counter.ID)
	if stored == nil {
		return counter.Advance(kernel.State{}, now)
	}
	state := counter.Advance(stored.state, now)
	if state.Stamp < stored.state.Stamp {
		stored.state = state
	}
	return state
}

func (r *record) write(counter *kernel.Counter, state kernel.State, now int64) {
	r.expires = max(r.expires, state.Expires)
	if counter.Kind.StoredApart() { // a lease is taken by its reservation
		if counter.Kind == kernel.Logged && counter.Amount > 0 {
			r.log.Append(state.Stamp, counter.Amount)
		}
		return
	}
	if stored := r.find(counter.ID); stored != nil {
		stored.state = state
		return
	}
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return e.state.Expires <= now })
	r.entries = append(r.entries, entry{id: counter.ID, state: state})
}

// settle returns the state that it leaves, unless that is a log's.
func (r *record) settle(counter *kernel.Counter, state kernel.State, charged kernel.Charged, now int64) kernel.State {
	if counter.Kind == kernel.Logged {
		r.log.Settle(counter, state, charged)
		r.expires = max(r.expires, state.Stamp+counter.Window)
		return state
	}
	state = counter.Settle(state, charged, now)
	r.write(counter, state, now)
	return state
}

// adopt takes over another store's state, and adds the counter's amount.
func (r *record) adopt(counter *kernel.Counter, state kernel.State, now int64) {
	if counter.Kind != kernel.Logged {
		r.write(counter, counter.Charge(counter.Advance(state, now)), now)
		return
	}
	r.log.Adopt(counter, state, now)
	r.expires = max(r.expires, counter.Charge(state).Expires)
}

func (r *record) find(id uint32) *entry {
	if r == nil {
		return nil
	}
	for i := range r.entries {
		if r.entries[i].id == id {
			return &r.entries[i]
		}
	}
	return nil
}
