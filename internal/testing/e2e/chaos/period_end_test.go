package chaos_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// killInstanceAtPeriodEnd kills the only instance that has served an account, just before that account's
// billing period ends. Its last checks then reach neither the history nor a checkpoint, and the
// quota's counter expires. On a slow machine the kill may come after the end, and the assertions still hold.
func killInstanceAtPeriodEnd(fx *fixture) {
	const cost, margin = 3, 100 * time.Millisecond
	fx.startOnOneRedis()
	t, victim := fx.t, fx.fleet()[0]
	check, end := fx.startEndingPeriod(victim, cost)
	sent := int64(1)
	for ; time.Until(end) > margin; sent++ {
		time.Sleep(5 * time.Millisecond) // This paces the checks.
		require.True(t, sendCheck(victim, check).isConfirmed())
	}
	assert.True(t, !*full || time.Now().Before(end), "the kill comes after the period's end")
	fx.kill(victim)

	survivor := fx.fleet()[0]
	harness.WaitUntil(t, "the period to end", func() bool { return survivor.BillingLine(t, check.Account, "current").Start.Equal(end) })
	counters := fx.counters(check.Account)
	require.Equal(t, sent, counters["admitted"])
	inPeriod := sent - counters["requests"] // That quota has only the checks since the end.

	line := survivor.BillingLine(t, check.Account, "previous")
	assert.True(t, line.Exact, line.InexactReason)
	assert.Equal(t, harness.Totals{Allowed: inPeriod, Cost: cost * inPeriod}, line.Totals)
	used := map[string]int64{}
	for _, quota := range line.Quotas {
		used[quota.Rule] = quota.Used
	}
	assert.Subset(t, used, map[string]int64{"requests": inPeriod, "cost": cost * inPeriod, "large": cost * inPeriod})
	assert.Equal(t, counters["requests"], survivor.BillingLine(t, check.Account, "current").Allowed)
	t.Logf("the history has %d of the %d checks", survivor.Usage(t, check.Account).Allowed, sent)
}

// startEndingPeriod creates an account whose period ends in a few seconds, and has the instance allow
// one check in that period. If the machine is too slow for that, it tries again with more time.
func (fx *fixture) startEndingPeriod(instance *harness.Instance, cost wire.Amount) (_ wire.Check, end time.Time) {
	for lead := 3 * time.Second; ; lead *= 2 {
		name := fmt.Sprint("ending-", lead.Seconds())
		end = time.Now().Add(lead).Truncate(time.Second)
		instance.Apply(fx.t, fmt.Sprintf("accounts: [{name: %s, plan: basic, billing_anchor: %q, keys: [{name: main, secret: %s}]}]",
			name, end.UTC().Format(time.RFC3339), secretOf(name)))
		instance.AwaitKey(fx.t, secretOf(name))
		check := wire.Check{Account: name, Route: large.Route, Cost: &cost}
		first := sendCheck(instance, check)
		require.True(fx.t, first.isConfirmed())
		if first.answered.Before(end) {
			return check, end
		}
	}
}
