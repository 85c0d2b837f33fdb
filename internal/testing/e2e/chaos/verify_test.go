package chaos_test

import (
	"fmt"
	"net/http"
	"slices"
	"sort"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// These are the time bounds that docs/running/failures.md promises.
const (
	maxLatency      = redisTimeout + 100*time.Millisecond
	maxRecoveryTime = 5 * time.Second
	maxChargeLoss   = 5 * time.Second // of the latest charges, when Redis loses its data
	maxUsageLoss    = 7 * time.Second // of the latest usage, when an instance is killed
)

// effects is a set of the ways in which a fault may be visible.
type effects int

const (
	degrade      effects = 1 << iota // on_failure decides some checks
	loseCalls                        // some checks that were sent to Redis may not be charged
	loseCounters                     // quota counters are too low until they are restored
	replaceRedis                     // another Redis process takes over, with all the data
	moveBalances                     // balances move to another Redis process, which does not trust them until they are restored
	loseInstance                     // its in-flight requests and unflushed usage are lost
)

func (e effects) has(effect effects) bool { return e&effect != 0 }

var faultsTable = table{columns: []string{
	"Fault", "Checks", "Unanswered", "Degraded", "Slowest", "Exact after",
	"Over: `open`", "`local`", "`closed`", "Usage lost", "Spending forgotten", "Bill off by", "Bill is",
}}

// inexact returns the checks that were degraded, that were allowed by a used-up quota, or that read
// a lower count on the large quota than an earlier check did.
func inexact(samples []sample) (found []sample) {
	type reading struct {
		at   time.Time
		used int64
	}
	peaks := []reading{{used: initialCount}}
	for _, c := range samples {
		switch {
		case c.isUnanswered():
		case c.degraded(), c.isOverLimit():
			found = append(found, c)
		case c.is(large):
			used := c.answer.Rules[0].Used
			if earlier := sort.Search(len(peaks), func(i int) bool { return peaks[i].at.After(c.sent) }); used <= peaks[earlier-1].used {
				found = append(found, c)
			} else if used > peaks[len(peaks)-1].used {
				peaks = append(peaks, reading{c.answered, used})
			}
		}
	}
	return found
}

func (s sample) isOverLimit() bool {
	return s.allowed() && s.Route != large.Route
}

// awaitExact waits for two seconds' worth of exact answers in a row.
func (fx *fixture) awaitExact() {
	harness.WaitUntil(fx.t, "exact answers", func() bool {
		fx.runFor(200 * time.Millisecond)
		samples, since := fx.load.completed(), fx.recoveredAt
		if wrong := inexact(samples); len(wrong) > 0 && wrong[len(wrong)-1].answered.After(since) {
			since = wrong[len(wrong)-1].answered
		}
		return count(samples, func(c sample) bool { return c.sent.After(since) }) >= int64(2*checksPerSecond())
	})
}

// verify stops the load once answers are exact again, and asserts the documented guarantees.
func (fx *fixture) verify(f fault) {
	fx.awaitExact()
	t, samples := fx.t, fx.load.stop()
	orders := fx.orders.stop()
	fx.verifyBalances(f)
	var slowest, exactAfter time.Duration
	for _, c := range samples {
		slowest = max(slowest, c.answered.Sub(c.sent))
	}
	wrong := inexact(samples)
	for _, c := range wrong {
		exactAfter = max(exactAfter, c.answered.Sub(fx.recoveredAt))
	}
	overLimit := func(check wire.Check) int64 {
		return count(samples, func(c sample) bool { return c.is(check) && c.allowed() })
	}
	unanswered, degraded := count(samples, sample.isUnanswered), count(samples, sample.degraded)
	usageLost, chargesLost := fx.usageLost(samples), fx.chargesLost(samples, f.tolerated)
	billError, billStatus := fx.verifyBill(samples, orders, f.tolerated)
	faultsTable.add(f.title, len(samples), unanswered, degraded, fmt.Sprint(slowest.Milliseconds(), " ms"), fmt.Sprintf("%.1f s", exactAfter.Seconds()),
		overLimit(open), overLimit(local), overLimit(closed), usageLost, chargesLost, billError, billStatus)

	for _, c := range samples {
		require.True(t, c.followsItsRule(), "%s was answered %+v", c.Route, c.answer)
	}
	assert.Equal(t, f.tolerated.has(degrade), degraded > 0, "%d checks were degraded", degraded)
	assert.LessOrEqual(t, count(wrong, func(c sample) bool { return c.is(local) && c.degraded() && c.allowed() }), int64(limit), "admitted locally")
	if !f.tolerated.has(loseCounters) {
		assert.Zero(t, int64(len(wrong))-degraded, "answers that were inexact, and did not say so")
	}
	if !f.tolerated.has(loseInstance) {
		assert.Zero(t, unanswered, "unanswered checks")
		assert.Zero(t, usageLost, "usage lost")
	}
	// A check that went unanswered may have been counted.
	assert.GreaterOrEqual(t, usageLost, -unanswered, "usage was counted twice")
	assert.GreaterOrEqual(t, chargesLost, -unanswered, "spending was counted twice")
	if *full {
		assert.LessOrEqual(t, slowest, maxLatency, "the slowest answer")
		assert.LessOrEqual(t, exactAfter, maxRecoveryTime, "the time until counting was exact")
		assert.LessOrEqual(t, usageLost, checksIn(maxUsageLoss)/fleetSize, "usage lost")
	}
}

func checksIn(duration time.Duration) int64 {
	return int64(duration.Seconds() * float64(checksPerSecond()))
}

func (s sample) followsItsRule() bool {
	switch {
	case s.isUnanswered():
		return true
	case s.degraded() && s.is(closed):
		return s.answer.Code == http.StatusServiceUnavailable && s.answer.Reason == wire.StoreUnavailable
	case s.Route == large.Route, s.degraded() && s.is(open):
		return s.answer.Code == http.StatusOK
	}
	return s.isDecided()
}

// isDecided reports whether the check belongs in the usage history.
func (s sample) isDecided() bool {
	return !s.isUnanswered() && slices.Contains([]int{http.StatusOK, http.StatusTooManyRequests}, s.answer.Code)
}

// usageLost waits for the instances' own flushes, and returns how many decided checks are missing
// from the usage history.
func (fx *fixture) usageLost(samples []sample) int64 {
	for _, instance := range fx.fleet() {
		instance.AwaitMetric(fx.t, "quotaline_usage_backlog_rows 0")
	}
	fx.fleet()[0].Bill(fx.t, "current") // An export folds every stored batch.
	missing := count(samples, sample.isDecided)
	for _, name := range []string{"acme", "bystander"} {
		stored := fx.fleet()[0].Usage(fx.t, name)
		missing -= stored.Allowed + stored.Refused
	}
	return missing
}

// chargesLost returns how many allowed checks are missing from the large quota. It first waits
// for that number to fall to what the fault is allowed to lose.
func (fx *fixture) chargesLost(samples []sample, tolerated effects) (missing int64) {
	var maxLost int64
	switch {
	case tolerated.has(loseCounters):
		maxLost = fullOrQuick(checksIn(maxChargeLoss)/int64(len(workload)), initialCount-1)
	case tolerated.has(loseCalls): // until the breaker opens; a quick run loses only replies
		maxLost = fullOrQuick(checksIn(3*redisTimeout)/int64(len(workload)), 0)
	}
	spent := initialCount + count(samples, func(c sample) bool { return c.is(large) && c.allowed() })
	peek := large
	peek.Peek = true
	harness.WaitFor(fx.t, "the lost charges to be restored", maxLost, func() int64 {
		reading := sendCheck(fx.fleet()[0], peek)
		require.NoError(fx.t, reading.err)
		missing = spent - reading.answer.Rules[0].Used
		return max(missing, maxLost)
	})
	return missing
}
