package memstore

import (
	"slices"
	"sort"
)

// lease is a reservation's slot. A record keeps them in order of expiry.
type lease struct {
	id, expires int64
}

// expiredBy returns how many of the leases have expired by a time.
func (r *record) expiredBy(time int64) int {
	return sort.Search(len(r.leases), func(i int) bool { return r.leases[i].expires > time })
}

func (r *record) hold(id, expires, now int64) {
	r.leases = r.leases[r.expiredBy(now):]
	r.leases = slices.Insert(r.leases, r.expiredBy(expires), lease{id: id, expires: expires})
	r.expires = max(r.expires, expires)
}

// release reports whether the reservation had a slot. A nil record has none.
func (r *record) release(id int64) bool {
	if r == nil {
		return false
	}
	before := len(r.leases)
	r.leases = slices.DeleteFunc(r.leases, func(l lease) bool { return l.id == id })
	return len(r.leases) < before
}
