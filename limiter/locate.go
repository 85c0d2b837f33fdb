package limiter

import (
	"fmt"
	"math"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Location is where a limiter keeps one rule's counter for one subject. Comparing
// two tells what a change of plan does to what was spent.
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
// order of [Plan.Rules]. It does not ask the store.
func (l *Limiter) Locate(plan *Plan, subject Subject) []Location {
	request := Request{Plan: plan, Subject: subject}
	var d Decision
	for i := range plan.rules {
		d.add(&plan.rules[i], 0)
	}

	locations, all := make([]Location, len(plan.rules)), d.placeAll(&request, kernel.Peek)
	for i, counter := range all.Counters {
		locations[i].Key = fmt.Sprintf("%s %08x", all.Records[counter.Record], counter.ID)
		locations[i].Lifetime = lifetimeOf(&counter)
	}
	l.split(&request, &d, kernel.Peek, false)
	for _, i := range d.shared.rules {
		locations[i].Shared = true
	}
	l.split(&request, &d, kernel.Peek, true)
	for _, i := range d.local.rules {
		locations[i].Local = true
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
	case kernel.Fixed, kernel.Logged:
		return milliseconds(counter.Window)
	case kernel.Sliding: // it weighs on the next window too
		return milliseconds(2 * counter.Window)
	case kernel.Leased:
		return MaxTTL
	case kernel.Token, kernel.Leaky:
	}
	return math.MaxInt64
}
