package simulate

import (
	"math"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// gauge follows all that one subject asks of one rule, refused or not, to find
// its peak and the smallest limit at which the rule would refuse none of it.
// Times are Unix milliseconds.
type gauge struct {
	end            int64 // of the current window
	used, previous int64 // in that window, and in the one before
	expires        int64 // from then on, a new gauge is as good

	// A log or bucket remembers moments, with the running total before each.
	total int64
	marks []mark
}

type mark struct{ at, before int64 }

// add raises the figures to cover one more request.
func (g *gauge) add(rule *limiter.Rule, calendar limiter.Calendar, now, amount int64, figures *Figures) {
	window := rule.Window.Milliseconds()
	if now >= g.end {
		g.turn(rule, calendar, now)
	}
	// Even a logged cost of 0 is refused by a rule that is used up.
	need := max(amount, 1)
	needs := max(figures.Needs, 1)
	g.expires = g.end + window
	switch rule.Algorithm {
	case limiter.SlidingWindow:
		weighted := float64(g.previous) * float64(g.end-now-1) / float64(window)
		needs = max(needs, model.AddCost(g.used+need, int64(weighted)))
	case limiter.SlidingLog:
		needs = g.logNeeds(window, now, need, needs)
	case limiter.TokenBucket, limiter.LeakyBucket:
		needs = g.bucketNeeds(rule, now, amount, needs)
	default:
		needs = max(needs, g.used+need)
	}
	g.used, g.total = model.AddCost(g.used, amount), g.total+amount
	figures.Peak, figures.Needs = max(figures.Peak, g.used), needs
	if needs > limiter.MaxAmount {
		figures.Needs = NoLimit
	}
}

func (g *gauge) turn(rule *limiter.Rule, calendar limiter.Calendar, now int64) {
	if rule.Period != "" {
		_, end := calendar.Bounds(rule.Period, time.UnixMilli(now))
		g.end, g.used = end.UnixMilli(), 0
		return
	}
	window := rule.Window.Milliseconds()
	if g.previous = 0; now < g.end+window {
		g.previous = g.used
	}
	g.end, g.used = now-now%window+window, 0
}

func (g *gauge) logNeeds(window, now, need, needs int64) int64 {
	if needs == NoLimit {
		g.marks = nil
		return NoLimit
	}
	for len(g.marks) > 0 && g.marks[0].at <= now-window {
		g.marks = g.marks[1:]
	}
	// A moment at which nothing was spent gives way to the next.
	if last := len(g.marks) - 1; last >= 0 && g.marks[last].before == g.total {
		g.marks = g.marks[:last]
	}
	g.marks = append(g.marks, mark{now, g.total})
	if needs = max(needs, g.total-g.marks[0].before+need); needs > limiter.MaxLogLimit {
		return NoLimit
	}
	return needs
}

// bucketNeeds returns the smallest limit, from needs up, whose refill covers
// what was asked since every earlier moment. That is the steepest line from a
// mark to the present, so only the marks on their lower convex hull are kept,
// and of those only the ones whose debt is not yet refilled.
func (g *gauge) bucketNeeds(rule *limiter.Rule, now, amount, needs int64) int64 {
	window, need := float64(rule.Window.Milliseconds()), max(amount, 1)
	// The limit must refill what was asked since a mark, plus extra, within the
	// time since then, plus grace.
	var extra, grace int64
	switch {
	case rule.Algorithm == limiter.LeakyBucket:
		grace, needs = rule.MaxDelay.Milliseconds(), max(needs, need)
	case rule.Burst > 0:
		extra = need - rule.Burst
	default: // the bucket holds one window's refill
		extra, grace = need, rule.Window.Milliseconds()
	}

	g.extendHull(mark{now, g.total})
	for needs != NoLimit {
		for len(g.marks) > 1 && slope(g.marks[0], g.marks[1], window) <= float64(needs) {
			g.marks = g.marks[1:]
		}
		first := g.marks[0]
		required := math.Ceil(slope(first, mark{now + grace, g.total + extra}, window))
		switch {
		case required > limiter.MaxAmount:
			needs = NoLimit
		case required > float64(needs):
			needs = int64(required)
		default:
			refill := float64(g.total+amount-first.before) * window / float64(needs)
			g.expires = max(g.expires, first.at+int64(min(refill, math.MaxInt64/2))+1)
			return needs
		}
	}
	g.marks = nil
	return NoLimit
}

func (g *gauge) extendHull(next mark) {
	count := len(g.marks)
	if count > 0 && g.marks[count-1].at == next.at {
		return
	}
	for count > 1 && slope(g.marks[count-2], g.marks[count-1], 1) >= slope(g.marks[count-1], next, 1) {
		count--
	}
	g.marks = append(g.marks[:count], next)
}

// slope returns the amount for each window that leads from one mark to another.
func slope(from, to mark, window float64) float64 {
	rise := to.before - from.before
	if rise <= 0 {
		return 0
	}
	return float64(rise) * window / float64(to.at-from.at)
}
