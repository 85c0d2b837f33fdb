package redisstore

// LimitQueue shrinks the queue of a single server, so that a test can fill it.
func (s *Store) LimitQueue(checks int) {
	q := s.servers.primaries()[0].queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.capacity = checks
}
