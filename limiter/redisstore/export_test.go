package redisstore

// Waiting returns the number of checks in the queue.
func (s *Store) Waiting() int {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return len(s.queue.waiting)
}

// LimitQueue shrinks the queue, so that a test can fill it.
func (s *Store) LimitQueue(checks int) {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	s.queue.capacity = checks
}
