package check

// DrainPool takes exchanges out of the pool, and counts those whose buffer holds at least size bytes.
func DrainPool(count, size int) (large int) {
	for range count {
		if cap(newExchange().body) >= size {
			large++
		}
	}
	return large
}
