package chaos_test

import (
	"fmt"
	"net/http"
	"slices"
	"sort"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/wire"
)

// The timed promises.
const (
	slowestAnswer = redisTimeout + 100*time.Millisecond
	recoveryTime  = 5 * time.Second
	// The most spending that Redis's loss may cost, and the most usage that an instance's may.
	forgettableSpending = 5 * time.Second
	forgettableUsage    = 7 * time.Second
)

// harm is a set of the ways in which a fault may show.
type harm int

const (
	degrade      harm = 1 << iota // on_failure decides some checks
	loseCalls                     // some that were sent to Redis may not be charged
	loseCounters                  // quotas fall back until they are restored
	loseInstance                  // its requests in hand and its latest usage go with it
)

func (h harm) any(of harm) bool { return h&of != 0 }

var faultsTable = table{columns: []string{
	"Fault", "Checks", "Unanswered", "Degraded", "Slowest", "Exact after",
	"Over: `open`", "`local`", "`closed`", "Usage lost", "Spending forgotten",
}}

// inexact returns the checks that were degraded, or were admitted by a quota that
// is used up, or found less on the meter than an earlier one had.
func inexact(samples []sample) (found []sample) {
	type reading struct {
		at   time.Time
		used int64
	}
	highs := []reading{{used: headStart}}
	for _, c := range samples {
		switch {
		case c.lost():
		case c.degraded(), c.overLimit():
			found = append(found, c)
		case c.is(meter):
			used := c.answer.Rules[0].Used
			if earlier := sort.Search(len(highs), func(i int) bool { return highs[i].at.After(c.sent) }); used <= highs[earlier-1].used {
				found = append(found, c)
			} else if used > highs[len(highs)-1].used {
				highs = append(highs, reading{c.answered, used})
			}
		}
	}
	return found
}

func (s sample) overLimit() bool {
	return s.allowed() && s.Route != meter.Route
}

// awaitExact waits for two seconds' worth of exact answers in a row.
func (s *stage) awaitExact() {
	rig.WaitUntil(s.t, "exact answers", func() bool {
		s.runFor(200 * time.Millisecond)
		samples, since := s.load.soFar(), s.back
		if wrong := inexact(samples); len(wrong) > 0 && wrong[len(wrong)-1].answered.After(since) {
			since = wrong[len(wrong)-1].answered
		}
		return count(samples, func(c sample) bool { return c.sent.After(since) }) >= int64(2*checksPerSecond())
	})
}

// judge ends the load once it is answered exactly again, and holds it to the promises.
func (s *stage) judge(f fault) {
	s.awaitExact()
	t, samples := s.t, s.load.stop()
	var slowest, exactAfter time.Duration
	for _, c := range samples {
		slowest = max(slowest, c.answered.Sub(c.sent))
	}
	wrong := inexact(samples)
	for _, c := range wrong {
		exactAfter = max(exactAfter, c.answered.Sub(s.back))
	}
	over := func(check wire.Check) int64 {
		return count(samples, func(c sample) bool { return c.is(check) && c.allowed() })
	}
	unanswered, degraded := count(samples, sample.lost), count(samples, sample.degraded)
	usageLost, forgotten := s.usageLost(samples), s.forgotten(samples, f.may)
	faultsTable.add(f.title, len(samples), unanswered, degraded, fmt.Sprint(slowest.Milliseconds(), " ms"), fmt.Sprintf("%.1f s", exactAfter.Seconds()),
		over(open), over(local), over(closed), usageLost, forgotten)

	for _, c := range samples {
		require.True(t, c.followsItsRule(), "%s was answered %+v", c.Route, c.answer)
	}
	assert.Equal(t, f.may.any(degrade), degraded > 0, "%d checks were degraded", degraded)
	assert.LessOrEqual(t, count(wrong, func(c sample) bool { return c.is(local) && c.degraded() && c.allowed() }), int64(limit), "admitted locally")
	if !f.may.any(loseCounters) {
		assert.Zero(t, int64(len(wrong))-degraded, "answers that were inexact, and did not say so")
	}
	if !f.may.any(loseInstance) {
		assert.Zero(t, unanswered, "unanswered checks")
		assert.Zero(t, usageLost, "usage lost")
	}
	// A check that went unanswered may have been counted.
	assert.GreaterOrEqual(t, usageLost, -unanswered, "usage was counted twice")
	assert.GreaterOrEqual(t, forgotten, -unanswered, "spending was counted twice")
	if *full {
		assert.LessOrEqual(t, slowest, slowestAnswer, "the slowest answer")
		assert.LessOrEqual(t, exactAfter, recoveryTime, "the time until counting was exact")
		assert.LessOrEqual(t, usageLost, checksIn(forgettableUsage)/fleetSize, "usage lost")
	}
}

func checksIn(duration time.Duration) int64 {
	return int64(duration.Seconds() * float64(checksPerSecond()))
}

func (s sample) followsItsRule() bool {
	switch {
	case s.lost():
		return true
	case s.degraded() && s.is(closed):
		return s.answer.Code == http.StatusServiceUnavailable && s.answer.Reason == wire.StoreUnavailable
	case s.Route == meter.Route, s.degraded() && s.is(open):
		return s.answer.Code == http.StatusOK
	}
	return s.decided()
}

// decided reports whether the answer belongs in the usage history.
func (s sample) decided() bool {
	return !s.lost() && slices.Contains([]int{http.StatusOK, http.StatusTooManyRequests}, s.answer.Code)
}

// usageLost returns how many decided checks the history lacks, once all has landed by itself.
func (s *stage) usageLost(samples []sample) int64 {
	for _, instance := range s.fleet() {
		instance.AwaitMetric(s.t, "quotaline_usage_backlog_rows 0")
	}
	missing := count(samples, sample.decided)
	for _, name := range []string{"acme", "bystander"} {
		stored := s.fleet()[0].Usage(s.t, name)
		missing -= stored.Allowed + stored.Refused
	}
	return missing
}

// forgotten returns how much of what the meter admitted is not on it, having waited
// for that to be no more than the fault may cost.
func (s *stage) forgotten(samples []sample, may harm) (missing int64) {
	var most int64
	switch {
	case may.any(loseCounters):
		most = sized(checksIn(forgettableSpending)/int64(len(workload)), headStart-1)
	case may.any(loseCalls): // until the breaker opens; a quick run loses only replies
		most = sized(checksIn(3*redisTimeout)/int64(len(workload)), 0)
	}
	spent, peek := headStart+count(samples, func(c sample) bool { return c.is(meter) && c.allowed() }), meter
	peek.Peek = true
	rig.WaitFor(s.t, "the spending that is forgotten to fall", most, func() int64 {
		reading := ask(s.fleet()[0], peek)
		require.NoError(s.t, reading.err)
		missing = spent - reading.answer.Rules[0].Used
		return max(missing, most)
	})
	return missing
}
