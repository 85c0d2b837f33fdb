package preview

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// approxLimiter approximates the limiter for one account, whose traffic is known only by the minute.
// It allows the fraction of a minute's requests that fits every rule. Times are Unix minutes.
type approxLimiter struct {
	rules    []estimatedRule
	calendar limiter.Calendar
	pattern  arrivalPattern
	maxCost  float64 // the highest cost of a route
	// counters holds each key's counter for each rule. All keys share the counter of a rule per account.
	counters map[int64][]*counter
	shared   []*counter
	refused  []float64 // the number of requests that each rule refused
}

func newApproxLimiter(rules []estimatedRule, calendar limiter.Calendar, pattern arrivalPattern, maxCost float64) *approxLimiter {
	l := &approxLimiter{
		rules: rules, calendar: calendar, pattern: pattern, maxCost: maxCost,
		counters: map[int64][]*counter{}, refused: make([]float64, len(rules)),
	}
	for i := range rules {
		l.shared = append(l.shared, &counter{rule: &rules[i]})
	}
	return l
}

func (l *approxLimiter) rule(name string) *estimatedRule {
	if i := slices.IndexFunc(l.rules, func(rule estimatedRule) bool { return strings.EqualFold(rule.name, name) }); i >= 0 {
		return &l.rules[i]
	}
	return nil
}

func (l *approxLimiter) countersOf(keyID int64) []*counter {
	counters, exists := l.counters[keyID]
	if !exists {
		for _, c := range l.shared {
			if !c.rule.perAccount {
				c = &counter{rule: c.rule}
			}
			counters = append(counters, c)
		}
		l.counters[keyID] = counters
	}
	return counters
}

// check charges a key's counters as much of one minute's load as fits, and counts the rest as refused.
func (l *approxLimiter) check(counters []*counter, minute int64, load postgres.Load) {
	allowedFraction, binding := 1.0, 0
	for i, c := range counters {
		remaining, amount := c.remaining(minute, l.calendar, l.pattern), c.rule.amountOf(load)
		if remaining < allowedFraction*amount {
			allowedFraction, binding = remaining/amount, i
		}
	}
	for _, c := range counters {
		c.charge(minute, allowedFraction*c.rule.amountOf(load))
	}
	if allowedFraction < 1 {
		l.refused[binding] += l.refusedRequests(1-allowedFraction, load, &l.rules[binding])
	}
}

// refusedRequests converts the refused fraction of a load to a number of requests. When capacity
// returns gradually, cheap requests take it first, so fewer but more expensive requests are refused.
func (l *approxLimiter) refusedRequests(fraction float64, load postgres.Load, rule *estimatedRule) float64 {
	average := fraction * load.Requests
	if l.pattern == bursty || l.maxCost <= 1 || !rule.countsCost || rule.algorithm == limiter.FixedWindow {
		return average
	}
	fewest := fraction * load.Cost / l.maxCost
	if !rule.perAccount || len(l.counters) == 1 { // No other key competes for this capacity.
		fewest = max(fewest, load.Requests-(1-fraction)*load.Cost)
	}
	return min(average, fewest)
}

// chargeDay charges a key's multi-day rules as much of one day's load as fits.
func (l *approxLimiter) chargeDay(keyID, minute int64, load postgres.Load) {
	for _, c := range l.countersOf(keyID) {
		if c.rule.isMultiDay() {
			c.charge(minute, min(c.remaining(minute, l.calendar, l.pattern), c.rule.amountOf(load)))
		}
	}
}

func (l *approxLimiter) totalRefused() int64 {
	var total float64
	for _, refused := range l.refused {
		total += refused
	}
	return int64(math.Round(total))
}

// strictestRule names the rule that refused the most, or returns "" if nothing was refused.
func (l *approxLimiter) strictestRule() string {
	if l.totalRefused() == 0 {
		return ""
	}
	return l.rules[slices.Index(l.refused, slices.Max(l.refused))].name
}

// counter approximates one counter of the real limiter.
type counter struct {
	rule           *estimatedRule
	end            int64   // the end of the window, or of the last minute in which a bucket was used
	used, previous float64 // in the current window, and in the window before it
	lastMinuteUsed float64 // only buckets read it
	log            []logEntry
}

type logEntry struct {
	minute int64
	amount float64
}

// remaining advances the counter to a minute and returns how much more fits. Even traffic can use
// what is free by the end of the minute, and a burst only what is free at its start.
func (c *counter) remaining(minute int64, calendar limiter.Calendar, pattern arrivalPattern) float64 {
	now := minute + 1
	if pattern == bursty {
		now = minute
	}
	switch {
	case c.rule.algorithm == limiter.SlidingLog:
		for len(c.log) > 0 && c.log[0].minute < now-c.rule.windowMinutes {
			c.used -= c.log[0].amount
			c.log = c.log[1:]
		}
	case minute < c.end: // The counter is up to date.
	case c.rule.algorithm == limiter.TokenBucket:
		c.refill(minute, pattern)
	default:
		c.startWindow(minute, calendar)
	}
	used := c.used
	if c.previous > 0 {
		used += c.previous * float64(c.end-now) / float64(c.rule.windowMinutes)
	}
	return max(c.rule.capacity-used, 0)
}

func (c *counter) refill(minute int64, pattern arrivalPattern) {
	perMinute := c.rule.limit / float64(c.rule.windowMinutes)
	idleMinutes := float64(minute - c.end)
	if pattern == even { // This minute's refill can be spent too, even if the bucket starts the minute full.
		c.used = max(c.used-perMinute*idleMinutes, 0) - perMinute
	} else { // The last burst came at the end of its minute, so that minute's refill did not offset it.
		c.used = max(max(c.used-perMinute, c.lastMinuteUsed)-perMinute*idleMinutes, 0)
	}
	c.lastMinuteUsed = 0
	c.end = minute + 1
}

func (c *counter) startWindow(minute int64, calendar limiter.Calendar) {
	window := c.rule.windowMinutes
	c.previous = 0
	if c.rule.algorithm == limiter.SlidingWindow && minute < c.end+window {
		c.previous = c.used
	}
	c.used = 0
	c.end = minute - minute%window + window
	if c.rule.period != "" {
		_, end := calendar.Bounds(c.rule.period, time.Unix(minute*secondsPerMinute, 0))
		c.end = unixMinute(end.Add(time.Minute - 1))
	}
}

func (c *counter) charge(minute int64, amount float64) {
	c.used += amount
	c.lastMinuteUsed += amount
	if c.rule.algorithm == limiter.SlidingLog && amount != 0 {
		c.log = append(c.log, logEntry{minute, amount})
	}
}
