package memstore

import (
	"container/heap"
	"slices"
)

// dropExpired frees up to limit expired records. Each operation may free more records
// than it can add, so memory shrinks to the active subjects without a long pause.
func (s *Store) dropExpired(now int64, limit int) {
	for ; limit > 0 && len(s.byExpiry) > 0 && s.byExpiry[0].queuedExpiry <= now; limit-- {
		s.dropOrRequeueFirst()
	}
}

// insert adds new records. It evicts others first, because a full store would otherwise
// evict a new record with a short window at once, and never limit its subject.
func (s *Store) insert(records []*record) {
	for len(s.byExpiry) > 0 && len(s.records)+len(records) > s.capacity {
		s.dropOrRequeueFirst()
	}
	for _, r := range records {
		r.queuedExpiry = r.expires
		s.records[r.name] = r
		heap.Push(&s.byExpiry, r)
	}
}

func (s *Store) dropOrRequeueFirst() {
	first := s.byExpiry[0]
	if first.expires > first.queuedExpiry {
		first.queuedExpiry = first.expires
		heap.Fix(&s.byExpiry, 0)
		return
	}
	s.drop(first)
}

func (s *Store) drop(r *record) {
	heap.Remove(&s.byExpiry, r.queueIndex)
	delete(s.records, r.name)
}

// expiryQueue is a min-heap of records, ordered by queuedExpiry.
type expiryQueue []*record

func (q *expiryQueue) Len() int           { return len(*q) }
func (q *expiryQueue) Less(i, j int) bool { return (*q)[i].queuedExpiry < (*q)[j].queuedExpiry }

func (q *expiryQueue) Swap(i, j int) {
	(*q)[i], (*q)[j] = (*q)[j], (*q)[i]
	(*q)[i].queueIndex, (*q)[j].queueIndex = i, j
}

func (q *expiryQueue) Push(pushed any) {
	r := pushed.(*record)
	r.queueIndex = len(*q)
	*q = append(*q, r)
}

func (q *expiryQueue) Pop() any {
	last := len(*q) - 1
	r := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return r
}
