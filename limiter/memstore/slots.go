package memstore

import (
	"slices"
	"sort"
)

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
