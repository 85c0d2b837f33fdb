package memstore

import (
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// record holds the counters of one subject, or one sliding log.
type record struct {
	name    string
	entries []entry
	log     kernel.Log
	expires int64 // with its longest entry
	// queuedFor is the record's place in the expiry queue, or 0 before it has
	// one. It lags behind expires, so that a charge need not reorder the queue.
	queuedFor int64
}

type entry struct {
	id    uint32
	state kernel.State
}

// read returns a counter's state at now. A nil record is an empty one.
func (r *record) read(counter *kernel.Counter, now int64) kernel.State {
	if counter.Kind == kernel.Logged {
		if r == nil {
			return kernel.State{Stamp: now}
		}
		return r.log.Read(counter, now)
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
	if counter.Kind == kernel.Logged {
		if counter.Amount > 0 {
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
