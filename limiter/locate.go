package limiter

import (
	"fmt"
	"math"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Location is where a limiter keeps one rule's counter for one subject. Comparing
// two locations tells whether a change of plan keeps what was spent.
type Location struct {
	// Key names the counter. Its form may change from release to release.
	Key string
	// Shared says that the counter is in the store, and Local that it is in the
	// limiter's memory. A Synced rule has both, and the store's count prevails.
	Shared, Local bool
	// Lifetime is the longest that a charge counts. A bucket can be overdrawn by any
	// amount, so its Lifetime is the longest Duration.
	Lifetime time.Duration
}

// Locate returns the location of each of the plan's rules for a subject, in the
// order of [Plan.Rules]. For a rule with By, it stands for any one value. It does not ask the store.
func (l *Limiter) Locate(plan *Plan, subject Subject) []Location {
	request := Request{Plan: plan, Subject: subject}
	var e evaluation
	for i := range plan.rules {
		e.addRule(&plan.rules[i], map[string]string{plan.rules[i].By: "*"}, 0)
	}

	locations := make([]Location, len(plan.rules))
	op := e.buildSharedOperation(&request, kernel.Peek)
	for i, counter := range op.Counters {
		consistency := plan.rules[i].Consistency
		locations[i] = Location{
			Key:      fmt.Sprintf("%s %08x", op.Records[counter.Record], counter.ID),
			Shared:   !l.countsLocally(consistency, false),
			Local:    l.countsLocally(consistency, true),
			Lifetime: lifetimeOf(&counter),
		}
	}
	return locations
}

// Reads reports whether the count at this location includes what was charged at the other.
func (l Location) Reads(other Location) bool {
	if l.Shared {
		return l.Key == other.Key && other.Shared
	}
	return l.Key == other.Key && other.Local
}

func lifetimeOf(counter *kernel.Counter) time.Duration {
	switch counter.Kind {
	case kernel.FixedWindow, kernel.SlidingLog:
		return milliseconds(counter.Window)
	case kernel.SlidingWindow: // A charge also counts in the next window.
		return milliseconds(2 * counter.Window)
	case kernel.Concurrency:
		return MaxTTL
	case kernel.TokenBucket, kernel.LeakyBucket, kernel.Balance:
	}
	return math.MaxInt64
}
