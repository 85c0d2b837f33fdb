package report

import (
	"maps"
	"sync"
	"time"
)

// slowReads caches a read for each account for which it is slow, long enough that
// live pages spend a bounded share of the time on it. The zero value is ready.
type slowReads[T any] struct {
	mu     sync.Mutex
	cached map[int64]cachedRead[T]
}

type cachedRead[T any] struct {
	value   T
	expires time.Time
}

func (s *slowReads[T]) get(accountID int64, read func() (T, error)) (T, error) {
	began := time.Now()
	s.mu.Lock()
	last := s.cached[accountID]
	s.mu.Unlock()
	if began.Before(last.expires) {
		return last.value, nil
	}
	value, err := read()
	if took := time.Since(began); err == nil && took > quickRead {
		s.put(accountID, value, min(restPerRead*took, longestRest))
	}
	return value, err
}

func (s *slowReads[T]) put(accountID int64, value T, lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cached == nil {
		s.cached = map[int64]cachedRead[T]{}
	}
	now := time.Now()
	maps.DeleteFunc(s.cached, func(_ int64, c cachedRead[T]) bool { return !now.Before(c.expires) })
	s.cached[accountID] = cachedRead[T]{value: value, expires: now.Add(lifetime)}
}
