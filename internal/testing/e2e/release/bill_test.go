package release_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const partlyMetered = "partly_metered"

// The first release has no meters, so its checks reach the bill through the history alone.
func TestTheBillAcrossAnUpgrade(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	old := newAccount(t, monthlyHundred, released)
	require.True(t, old.check(t, released, `"cost": 20, "route": "POST /links"`).Allowed)
	settle(t, released, old.check(t, released, `"cost": 40, "reserve": true`), `"cost": 10`)
	require.False(t, old.check(t, released, `"cost": 71`).Allowed)
	want := readBills(t, released, old)
	require.NoError(t, released.Stop())

	current := serve(t, harness.Binary(), stores)
	assertCompatible(t, firstRelease, want.changesIn(readBills(t, current, old)))
	total := harness.Totals{Allowed: 2, Refused: 1, Cost: 30}
	assert.Equal(t, history{Totals: total, Groups: []group{{"unknown", total}}}, old.history(t, current, "?by=endpoint").withoutSeries())

	require.True(t, old.check(t, current, `"cost": 5`).Allowed)
	line := current.BillingLine(t, old.name, "current")
	assertLine(t, harness.Totals{Allowed: 3, Refused: 1, Cost: 35}, line)
	assert.Equal(t, partlyMetered, line.InexactReason)
}

func TestANewAccountIsExactOnceTheReleaseHasStopped(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	current := serve(t, harness.Binary(), stores)
	earlier := newAccount(t, monthlyHundred, current)
	require.True(t, earlier.check(t, current, `"cost": 7`).Allowed)
	// The release could have checks that it has not stored yet.
	assert.Equal(t, partlyMetered, current.BillingLine(t, earlier.name, "current").InexactReason)

	require.NoError(t, released.Stop())
	// Both times are stored in whole seconds, and a tie counts as beside the release.
	stopped := time.Now().Unix()
	harness.WaitUntil(t, "the next second", func() bool { return time.Now().Unix() > stopped })
	later := newAccount(t, monthlyHundred, current)
	require.True(t, later.check(t, current, `"cost": 7`).Allowed)
	line := current.BillingLine(t, later.name, "current")
	assertLine(t, harness.Totals{Allowed: 1, Cost: 7}, line)
	assert.True(t, line.Exact, line.InexactReason)
}

// readBills takes a snapshot of the export and of an account's billing periods.
func readBills(t *testing.T, instance *harness.Instance, a account) snapshot {
	t.Helper()
	bills := snapshot{}
	for _, path := range []string{"/billing", "/billing?period=previous", "/accounts/" + a.name + "/billing-periods"} {
		bills.addBody(t, path, instance.Admin(t, http.MethodGet, path, ""))
	}
	return bills
}

// assertLine asserts the figures of an account whose only rule is [monthlyHundred].
func assertLine(t *testing.T, want harness.Totals, line harness.BillingLine) {
	t.Helper()
	assert.Equal(t, want, line.Totals)
	assert.Equal(t, []harness.QuotaTotal{{Rule: "monthly", Limit: 100, Used: want.Cost}}, line.Quotas)
}

func testSharedBilling(t *testing.T, r release, released, current *harness.Instance) {
	a := newAccount(t, monthlyHundred, released, current)
	require.True(t, a.check(t, released, `"cost": 20`).Allowed)
	require.True(t, a.check(t, current, `"cost": 30`).Allowed)
	for _, final := range []string{`"cost": 2`, `"cost": 9`} { // a refund and an excess
		settle(t, current, a.check(t, released, `"cost": 6, "reserve": true`), final)
		settle(t, released, a.check(t, current, `"cost": 7, "reserve": true`), final)
	}
	require.False(t, a.check(t, released, `"cost": 29`).Allowed)
	require.False(t, a.check(t, current, `"cost": 29`).Allowed)

	// An export first stores what its own instance has counted, so those after the first are complete.
	current.Bill(t, "current")
	total := harness.Totals{Allowed: 6, Refused: 2, Cost: 72}
	assertLine(t, total, released.BillingLine(t, a.name, "current"))
	line := current.BillingLine(t, a.name, "current")
	assertLine(t, total, line)
	assert.False(t, line.Exact)
	assert.Equal(t, partlyMetered, line.InexactReason)
	assertCompatible(t, r, readBills(t, released, a).changesIn(readBills(t, current, a)))
}

func testPlanMove(t *testing.T, released, current *harness.Instance) {
	a, other := newAccount(t, monthlyHundred, released, current), newAccount(t, monthlyHundred, released)
	released.Admin(t, http.MethodPatch, "/accounts/"+a.name, `{"plan": "`+other.name+`"}`)

	line := current.BillingLine(t, a.name, "current")
	require.Len(t, line.Plans, 2)
	movedAt := line.Plans[0].To
	assert.Equal(t, []harness.PlanSpan{{Plan: a.name, From: line.Start, To: movedAt}, {Plan: other.name, From: movedAt, To: line.End}}, line.Plans)
	assert.Equal(t, other.name, line.Plan)
}
