package memstore

import (
	"slices"
	"sort"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// record holds one of these: the counters of one subject, a sliding log, the slots
// of a concurrency rule, the metadata of an idempotency key or a reservation, a meter's totals, or a balance.
type record struct {
	name     string
	entries  []entry
	log      kernel.Log
	slots    []slot // sorted by expiry
	metadata *metadata
	totals   []kernel.MeterCharge
	balance  *kernel.StoredBalance
	expires  int64 // when the last of its content expires
	// queuedExpiry orders the record in the expiry queue, and is 0 until it is queued.
	// It lags behind expires, so that a charge need not reorder the queue.
	queuedExpiry int64
	queueIndex   int
}

type entry struct {
	counterID uint32
	state     kernel.State
}

// read returns a counter's state at now. A nil record counts as empty.
func (r *record) read(counter *kernel.Counter, now int64) kernel.State {
	switch {
	case !counter.Kind.HasOwnRecord():
	case counter.Kind == kernel.Balance:
		return r.storedBalance().State
	case r == nil:
		return kernel.StateAt(now, 0)
	case counter.Kind == kernel.SlidingLog:
		return r.log.Read(counter, now)
	default:
		return kernel.StateAt(now, int64(len(r.slots)-r.countExpiredSlots(now)))
	}
	stored := r.find(counter.ID)
	if stored == nil {
		return counter.Advance(kernel.State{}, now)
	}
	state := counter.Advance(stored.state, now)
	if state.WasRewound(stored.state) {
		stored.state = state
	}
	return state
}

// write saves a charged state. It takes no concurrency slot, since [Store.reserve] does that.
func (r *record) write(counter *kernel.Counter, state kernel.State, now int64) {
	r.expires = max(r.expires, state.Expires)
	if counter.Kind == kernel.SlidingLog {
		r.log.Charge(state, counter.Amount)
	}
	if counter.Kind == kernel.Balance {
		r.balance.State = state
	}
	if counter.Kind.HasOwnRecord() {
		return
	}
	if stored := r.find(counter.ID); stored != nil {
		stored.state = state
		return
	}
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return e.state.Expires <= now })
	r.entries = append(r.entries, entry{counterID: counter.ID, state: state})
}

// settle returns the state after the settlement. For a log it returns the state unchanged.
func (r *record) settle(counter *kernel.Counter, state kernel.State, reserved kernel.ReservedCharge, now int64) kernel.State {
	if counter.Kind == kernel.SlidingLog {
		r.log.Settle(counter, state, reserved)
		r.expires = max(r.expires, counter.Expiry(state))
		return state
	}
	state = counter.Settle(state, reserved, now)
	r.write(counter, state, now)
	return state
}

// sync replaces a counter's state with a remote store's, and adds the counter's amount.
func (r *record) sync(counter *kernel.Counter, remote kernel.State, now int64) {
	if counter.Kind != kernel.SlidingLog {
		r.write(counter, counter.Charge(counter.Advance(remote, now)), now)
		return
	}
	r.log.Sync(counter, remote, now)
	r.expires = max(r.expires, counter.Expiry(remote))
}

// merge combines a quota or a balance with a saved copy.
func (r *record) merge(counter *kernel.Counter, state, saved kernel.State, now int64) {
	if counter.Kind != kernel.Balance {
		r.write(counter, kernel.MergeQuota(state, saved), now)
		return
	}
	r.balance = new(r.storedBalance().Merge(kernel.StoredBalance{State: saved, Version: counter.Amount}))
	r.expires = max(r.balance.Expires, now)
}

func (r *record) storedBalance() kernel.StoredBalance {
	if r == nil || r.balance == nil {
		return kernel.StoredBalance{}
	}
	return *r.balance
}

func (r *record) find(counterID uint32) *entry {
	if r == nil {
		return nil
	}
	for i := range r.entries {
		if r.entries[i].counterID == counterID {
			return &r.entries[i]
		}
	}
	return nil
}

// slot is a concurrency slot that a reservation holds.
type slot struct {
	reservationID, expires int64
}

func (r *record) countExpiredSlots(now int64) int {
	return sort.Search(len(r.slots), func(i int) bool { return r.slots[i].expires > now })
}

func (r *record) holdSlot(reservationID, expires, now int64) {
	r.slots = r.slots[r.countExpiredSlots(now):]
	r.slots = slices.Insert(r.slots, r.countExpiredSlots(expires), slot{reservationID, expires})
	r.expires = max(r.expires, expires)
}

// releaseSlot reports whether the reservation held a slot. The record may be nil.
func (r *record) releaseSlot(reservationID int64) bool {
	if r == nil {
		return false
	}
	before := len(r.slots)
	r.slots = slices.DeleteFunc(r.slots, func(s slot) bool { return s.reservationID == reservationID })
	return len(r.slots) < before
}
