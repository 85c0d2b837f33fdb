package check

// DrainPool takes bodies out of the pool, and counts those that hold at least size bytes.
func DrainPool(count, size int) (large int) {
	for range count {
		if cap(*bodyPool.Get().(*[]byte)) >= size {
			large++
		}
	}
	return large
}
