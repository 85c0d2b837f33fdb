package simulate

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// gauge tracks one subject's demand on one rule, refused or not, to find its peak and the smallest
// limit that would refuse none of it. The limiter cannot supply these figures: it counts only what it
// allows, and a search over limits would take many passes over a log that may be a pipe. A test checks
// the result against the limiter. Times are Unix milliseconds.
type gauge struct {
	end            int64 // the end of the current window
	used, previous int64 // the demand in that window, and in the window before it
	expires        int64 // when the gauge stops affecting results and can be dropped

	// Sliding logs and buckets keep points on the curve of total demand over time.
	total  int64
	points []point
}

type point struct{ at, totalBefore int64 }

// add records a request, and raises the peak and the smallest limit in stats to cover it.
func (g *gauge) add(rule *limiter.Rule, calendar limiter.Calendar, now, amount int64, stats *RuleStats) {
	window := rule.Window.Milliseconds()
	if now >= g.end {
		g.startWindow(rule, calendar, now)
	}
	// Even a logged cost of 0 is refused once a rule is used up.
	headroom := max(amount, 1)
	minLimit := max(stats.MinLimit, 1)
	g.expires = g.end + window
	switch rule.Algorithm {
	case limiter.SlidingWindow:
		weighted := float64(g.previous) * float64(g.end-now-1) / float64(window)
		minLimit = max(minLimit, model.AddCost(g.used+headroom, int64(weighted)))
	case limiter.SlidingLog:
		minLimit = g.minLogLimit(window, now, headroom, minLimit)
	case limiter.TokenBucket, limiter.LeakyBucket:
		minLimit = g.minBucketLimit(rule, now, amount, minLimit)
	case limiter.FixedWindow:
		minLimit = max(minLimit, g.used+headroom)
	case limiter.Concurrency: // reasonToLeaveOut leaves these rules out.
	}
	g.used = model.AddCost(g.used, amount)
	g.total += amount
	stats.Peak = max(stats.Peak, g.used)
	stats.MinLimit = minLimit
	if minLimit > limiter.MaxAmount {
		stats.MinLimit = Unattainable
	}
}

func (g *gauge) startWindow(rule *limiter.Rule, calendar limiter.Calendar, now int64) {
	if rule.Period != "" {
		_, end := calendar.Bounds(rule.Period, time.UnixMilli(now))
		g.end, g.used = end.UnixMilli(), 0
		return
	}
	window := rule.Window.Milliseconds()
	g.previous = 0
	if now < g.end+window {
		g.previous = g.used
	}
	g.end, g.used = now-now%window+window, 0
}

func (g *gauge) minLogLimit(window, now, headroom, minLimit int64) int64 {
	if minLimit == Unattainable {
		g.points = nil
		return Unattainable
	}
	for len(g.points) > 0 && g.points[0].at <= now-window {
		g.points = g.points[1:]
	}
	// If nothing was spent at the last point, the new point replaces it.
	if last := len(g.points) - 1; last >= 0 && g.points[last].totalBefore == g.total {
		g.points = g.points[:last]
	}
	g.points = append(g.points, point{now, g.total})
	minLimit = max(minLimit, g.total-g.points[0].totalBefore+headroom)
	if minLimit > limiter.MaxLogLimit {
		return Unattainable
	}
	return minLimit
}

// minBucketLimit returns the smallest limit, no lower than minLimit, whose refill covers the demand since
// every earlier point. That limit is the slope of the steepest line from a point to the present. So
// only the lower convex hull of the points is kept, and a point is dropped once its demand is refilled.
func (g *gauge) minBucketLimit(rule *limiter.Rule, now, amount, minLimit int64) int64 {
	window := float64(rule.Window.Milliseconds())
	headroom := max(amount, 1)
	// The limit must refill (the demand since a point + extra) within (the time since that point + grace).
	var extra, grace int64
	switch {
	case rule.Algorithm == limiter.LeakyBucket:
		grace = rule.MaxDelay.Milliseconds()
		minLimit = max(minLimit, headroom)
	case rule.Burst > 0:
		extra = headroom - rule.Burst
	default: // The bucket holds one window's refill.
		extra, grace = headroom, rule.Window.Milliseconds()
	}

	g.extendHull(point{now, g.total})
	for minLimit != Unattainable {
		for len(g.points) > 1 && slope(g.points[0], g.points[1], window) <= float64(minLimit) {
			g.points = g.points[1:]
		}
		first := g.points[0]
		required := math.Ceil(slope(first, point{now + grace, g.total + extra}, window))
		switch {
		case required > limiter.MaxAmount:
			minLimit = Unattainable
		case required > float64(minLimit):
			minLimit = int64(required)
		default:
			refill := float64(g.total+amount-first.totalBefore) * window / float64(minLimit)
			g.expires = max(g.expires, first.at+int64(min(refill, math.MaxInt64/2))+1)
			return minLimit
		}
	}
	g.points = nil
	return Unattainable
}

func (g *gauge) extendHull(next point) {
	count := len(g.points)
	if count > 0 && g.points[count-1].at == next.at {
		return
	}
	for count > 1 && slope(g.points[count-2], g.points[count-1], 1) >= slope(g.points[count-1], next, 1) {
		count--
	}
	g.points = append(g.points[:count], next)
}

// slope returns the demand per window between two points.
func slope(from, to point, window float64) float64 {
	rise := to.totalBefore - from.totalBefore
	if rise <= 0 {
		return 0
	}
	return float64(rise) * window / float64(to.at-from.at)
}

// gaugeSet holds one gauge per rule for each active subject, or part of one.
type gaugeSet[Key comparable] struct {
	rules       int
	active      map[Key][]gauge
	sweepAtSize int
}

func newGaugeSet[Key comparable](rules int) *gaugeSet[Key] {
	return &gaugeSet[Key]{rules: rules, active: map[Key][]gauge{}}
}

func (gs *gaugeSet[Key]) get(key Key, now int64) []gauge {
	gauges, exists := gs.active[key]
	if !exists {
		gs.sweep(now)
		gauges = make([]gauge, gs.rules)
		gs.active[key] = gauges
	}
	return gauges
}

// sweep drops the expired gauges whenever the set has doubled in size.
func (gs *gaugeSet[Key]) sweep(now int64) {
	if len(gs.active) < gs.sweepAtSize {
		return
	}
	maps.DeleteFunc(gs.active, func(_ Key, gauges []gauge) bool {
		return !slices.ContainsFunc(gauges, func(g gauge) bool { return g.expires > now })
	})
	gs.sweepAtSize = 2 * len(gs.active)
}

// subjectPart is a subject's requests from one address, with one value of a label, or both. Like the
// limiter, it groups IPv6 addresses by their /64.
type subjectPart struct {
	subject *Subject
	network netip.Prefix
	label   string
}
