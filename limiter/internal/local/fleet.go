package local

import "github.com/quotaline/quotaline/limiter/internal/kernel"

// Fleet says that Size instances divide each limit, and that this one has Rank, from 0.
type Fleet struct {
	Rank, Size int64
}

// Divide reduces a counter to this instance's share. The share always fits one check,
// because a smaller one would permanently refuse a subject that has spent nothing.
func (f *Fleet) Divide(counter *kernel.Counter) {
	counter.Limit = max(f.share(counter.Limit), 1)
	counter.Capacity = max(f.share(counter.Capacity), counter.Required())
}

// share divides a total equally, and gives the remainder to the lowest ranks.
func (f *Fleet) share(total int64) int64 {
	if f.Rank < total%f.Size {
		return total/f.Size + 1
	}
	return total / f.Size
}
