package memstore

import "container/heap"

// dropExpired frees up to limit expired records. An operation frees more than
// it can add, so memory follows the active subjects without a long pause.
func (s *Store) dropExpired(now int64, limit int) {
	for ; limit > 0 && len(s.byExpiry) > 0 && s.byExpiry[0].queuedFor <= now; limit-- {
		s.dropOrRequeueFirst()
	}
}

// admit adds new records, evicting others to make room. The new ones go in
// last, or a full store would never limit a subject with a short window.
func (s *Store) admit(records []*record) {
	for len(s.byExpiry) > 0 && len(s.records)+len(records) > s.capacity {
		s.dropOrRequeueFirst()
	}
	for _, r := range records {
		r.queuedFor = r.expires
		s.records[r.name] = r
		heap.Push(&s.byExpiry, r)
	}
}

func (s *Store) dropOrRequeueFirst() {
	first := s.byExpiry[0]
	if first.expires > first.queuedFor {
		first.queuedFor = first.expires
		heap.Fix(&s.byExpiry, 0)
		return
	}
	s.drop(first)
}

func (s *Store) drop(r *record) {
	heap.Remove(&s.byExpiry, r.place)
	delete(s.records, r.name)
}

// expiryQueue is a heap of records, the first to expire on top.
type expiryQueue []*record

func (q *expiryQueue) Len() int           { return len(*q) }
func (q *expiryQueue) Less(i, j int) bool { return (*q)[i].queuedFor < (*q)[j].queuedFor }

func (q *expiryQueue) Swap(i, j int) {
	(*q)[i], (*q)[j] = (*q)[j], (*q)[i]
	(*q)[i].place, (*q)[j].place = i, j
}

func (q *expiryQueue) Push(pushed any) {
	r := pushed.(*record)
	r.place, *q = len(*q), append(*q, r)
}

func (q *expiryQueue) Pop() any {
	last := len(*q) - 1
	r := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return r
}
