package release_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// history is the part of a usage report that comes from the usage history.
type history struct {
	harness.Totals
	Series []harness.Totals
	Groups []group
}

type group struct {
	Name string
	harness.Totals
}

func (h history) withoutSeries() history {
	h.Series = nil
	return h
}

func (h history) sumOfSeries() (total harness.Totals) {
	for _, point := range h.Series {
		total = sum(total, point)
	}
	return total
}

func sum(a, b harness.Totals) harness.Totals {
	return harness.Totals{Allowed: a.Allowed + b.Allowed, Refused: a.Refused + b.Refused, Cost: a.Cost + b.Cost}
}

func (a account) history(t *testing.T, instance *harness.Instance, query string) history {
	t.Helper()
	return harness.Decode[history](t, instance.Admin(t, http.MethodGet, "/accounts/"+a.name+"/usage"+query, ""))
}

func testUnknownEndpoint(t *testing.T, released, current *harness.Instance) {
	a := newAccount(t, monthlyHundred, released, current)
	const route = `"route": "GET /links/42", "cost": `
	require.True(t, a.check(t, released, route+"20").Allowed)
	require.True(t, a.check(t, released, route+"30").Allowed)
	require.True(t, a.check(t, current, route+"7").Allowed)
	require.False(t, a.check(t, released, route+"50").Allowed)
	require.False(t, a.check(t, current, route+"50").Allowed)
	total := harness.Totals{Allowed: 3, Refused: 2, Cost: 57}
	a.awaitUsage(t, total, released, current)

	assert.Equal(t, history{Totals: total, Groups: []group{
		{"unknown", harness.Totals{Allowed: 2, Refused: 1, Cost: 50}},
		{"GET /links/{id}", harness.Totals{Allowed: 1, Refused: 1, Cost: 7}},
	}}, a.history(t, current, "?by=endpoint").withoutSeries())
}

// testOffsetZone uses a zone whose hours and days do not start with UTC's hours.
func testOffsetZone(t *testing.T, released, current *harness.Instance) {
	a := newAccountIn(t, "time_zone: Asia/Kathmandu, billing_anchor: "+harness.MidmonthAnchor(), monthlyHundred, current, released)
	require.True(t, a.check(t, current, `"route": "GET /links", "cost": 60`).Allowed)
	require.False(t, a.check(t, current, `"route": "GET /links", "cost": 60`).Allowed)
	require.True(t, a.check(t, released, `"cost": 5`).Allowed)
	total := harness.Totals{Allowed: 2, Refused: 1, Cost: 65}
	a.awaitUsage(t, total, released, current)

	for _, days := range []int{1, 7, 90} { // These are read from minutes, hours and days.
		query := "?from=" + time.Now().UTC().AddDate(0, 0, -days).Format(time.RFC3339)
		for name, instance := range map[string]*harness.Instance{"the release": released, "this build": current} {
			read := a.history(t, instance, query)
			assert.Equal(t, total, read.Totals, "%d days on %s", days, name)
			assert.Equal(t, total, read.sumOfSeries(), "%d days on %s", days, name)
		}
	}
	assert.Equal(t, total, released.BillingLine(t, a.name, "current").Totals)
}

// testUsageErasure has the release delete an account that has rows in the history's newer tables.
func testUsageErasure(t *testing.T, stores harness.Stores, released, current *harness.Instance) {
	a := newAccount(t, monthlyHundred, current, released)
	require.True(t, a.check(t, current, `"route": "GET /private", "units": {"private": 5}, "user": "u42", "ip": "203.0.113.9"`).Allowed)
	id := query(t, stores, "SELECT id::text FROM accounts WHERE name = '"+a.name+"'")[0]
	traces := func() []string {
		return query(t, stores, fmt.Sprintf(`
			SELECT 'usage_details' FROM usage_details_with_recent WHERE account_id = %[1]s
			UNION SELECT 'usage_names' FROM usage_names WHERE account_id = %[1]s
			UNION SELECT 'usage_callers' FROM usage_callers WHERE account_id = %[1]s
			UNION SELECT 'billing_totals' FROM billing_totals WHERE account_id = %[1]s
			UNION SELECT 'the endpoint, for everyone' FROM usage_details_with_recent WHERE account_id = 0 AND endpoint = 'GET /private'
			UNION SELECT 'the unit, for everyone' FROM usage_details_with_recent WHERE account_id = 0 AND unit = 'private'`, id))
	}
	harness.WaitFor(t, "the account's rows", 6, func() int { return len(traces()) })
	released.Admin(t, http.MethodDelete, "/accounts/"+a.name, "")
	assert.Empty(t, traces())
}
