package chaos_test

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

var balancesTable = table{columns: []string{"Fault", "Checks", "503", "503 until", "Over", "Spending forgiven", "Credits", "Credits lost"}}

// verifyBalances stops the prepaid workload once every balance is back, and asserts the documented guarantees.
func (fx *fixture) verifyBalances(f fault) {
	t, p := fx.t, &fx.prepaid
	fx.awaitBalances()
	samples := p.load.stop()
	var unavailableUntil time.Duration
	for _, c := range samples {
		switch {
		case c.isUnanswered():
			assert.True(t, f.tolerated.has(loseInstance), "a check was not answered: %v", c.err)
		case c.isUnavailable():
			unavailableUntil = max(unavailableUntil, c.answered.Sub(fx.recoveredAt))
		case c.Key == secretOf(spender):
			require.True(t, c.isConfirmed(), "a balance with money was answered %+v", c.answer)
		default:
			require.True(t, c.isExhausted(), "a used-up balance was answered %+v", c.answer)
		}
	}
	unavailable := count(samples, sample.isUnavailable)
	over := count(samples, func(c sample) bool { return c.allowed() && c.Key != secretOf(spender) })
	forgiven := fx.spendingForgiven(samples, f.tolerated)
	sent := len(p.spenderCredits.stop()) + len(p.payerCredits.stop())
	lost := fx.creditsLost(p.spenderCredits) + fx.creditsLost(p.payerCredits)
	balancesTable.add(f.title, len(samples), unavailable, fmt.Sprintf("%.1f s", unavailableUntil.Seconds()), over, forgiven, sent, lost)

	assert.Zero(t, lost, "credits lost")
	if !f.tolerated.has(degrade | loseCounters | moveBalances) {
		assert.Zero(t, unavailable, "prepaid checks that got 503")
	}
	if *full {
		assert.LessOrEqual(t, unavailableUntil, maxRecoveryTime, "the time until balances were back")
	}
}

// awaitBalances waits until each checked account has had several decided checks since the fault ended.
func (fx *fixture) awaitBalances() {
	for _, name := range append([]string{spender}, *fx.prepaid.usedUp.Load()...) {
		harness.WaitUntil(fx.t, "the balance of "+name, func() bool {
			return count(fx.prepaid.load.completed(), func(c sample) bool {
				return c.Key == secretOf(name) && c.sent.After(fx.recoveredAt) && c.isDecided()
			}) >= fleetSize
		})
	}
}

// spendingForgiven returns how many of the spender's allowed checks its balance lacks. That is negative
// if checks were charged whose callers got no answer or a 503.
func (fx *fixture) spendingForgiven(samples []sample, tolerated effects) (forgiven int64) {
	samples = slices.DeleteFunc(slices.Clone(samples), func(c sample) bool { return c.Key != secretOf(spender) })
	var least, most int64
	if tolerated.has(loseCalls | loseCounters | replaceRedis | loseInstance) {
		least = -count(samples, func(c sample) bool { return !c.isDecided() })
	}
	if tolerated.has(loseCounters) {
		most = fullOrQuick(int64(maxChargeLoss.Seconds())*int64(spenderChecksPerSecond()), initialCount-1)
	}
	balance := fx.fleet()[0].Balance(fx.t, spender)
	require.False(fx.t, balance.Degraded)
	forgiven = count(samples, sample.allowed) - (balance.Spent-initialSpend)/cent
	assert.GreaterOrEqual(fx.t, forgiven, least, "the balance was charged for too much")
	assert.LessOrEqual(fx.t, forgiven, most, "spending forgiven")
	return forgiven
}

// creditsLost returns how many acknowledged credits are not listed. It asserts that each was granted
// once, by spending the whole balance and then failing to spend any more.
func (fx *fixture) creditsLost(c *credits) (lost int) {
	t, instance, ids := fx.t, fx.fleet()[0], c.stop()
	assert.NotEmpty(t, ids, "%s had no credits", c.account)
	listed := harness.Decode[struct{ Items []struct{ ID string } }](t, instance.Admin(t, http.MethodGet, "/accounts/"+c.account+"/credits?limit=1000", "")).Items
	for _, id := range ids {
		if !slices.Contains(listed, struct{ ID string }{id}) {
			lost++
		}
	}

	granted := initialCredit + int64(len(ids))*dollar
	var left int64
	// A credit that was acknowledged without Redis gets there in the background.
	harness.WaitFor(t, "the credits of "+c.account, granted, func() int64 {
		answer := instance.Peek(t, secretOf(c.account))
		if len(answer.Rules) == 0 {
			return 0
		}
		left = answer.Rules[0].Remaining
		return answer.Rules[0].Limit
	})
	assert.True(t, spend(instance, c.account, left).isConfirmed(), "%s can spend what is left", c.account)
	assert.True(t, spend(instance, c.account, 1).isExhausted(), "%s can spend no more", c.account)
	assert.Equal(t, harness.Balance{Granted: granted, Spent: granted}, instance.Balance(t, c.account))
	return lost
}
