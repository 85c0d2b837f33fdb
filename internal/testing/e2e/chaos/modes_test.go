package chaos_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	limit = 100
	// syncInterval is how often an instance syncs when it has few subjects to reconcile.
	syncInterval = 100 * time.Millisecond
	// roundSize is how many checks a quick run sends between waits for reconciling.
	roundSize = 10
)

var modesTable = table{columns: []string{"Traffic", "`exact`", "`divided`", "Its formula", "`synced`", "Its formula"}}

// distribution is a way to divide a run's checks among the instances.
type distribution struct {
	name, title string
	instanceOf  func(check, instances int) int
	// rotates is set if each instance in turn gets the full rate.
	rotates bool
}

var distributions = []distribution{
	{name: "even", title: "Even", instanceOf: func(check, instances int) int { return check % instances }},
	{name: "skewed", title: "90% on one instance", instanceOf: func(check, instances int) int {
		if check%10 != 0 {
			return 0
		}
		return 1 + check/10%(instances-1)
	}},
	{name: "single", title: "All on one instance", instanceOf: func(int, int) int { return 0 }},
	{name: "moving", title: "100 on each in turn", instanceOf: func(check, _ int) int { return check / limit }, rotates: true},
}

// bounds returns the fewest and the most checks that a mode may admit.
func (s distribution) bounds(mode string, instances int) (fewest, most int) {
	switch mode {
	case "divided":
		demand := make([]int, instances)
		for check := range instances * limit {
			demand[s.instanceOf(check, instances)]++
		}
		// The instances' ranks are unknown, so the remainder may or may not go to those with excess
		// demand.
		share, remainder, overShare := limit/instances, limit%instances, 0
		for _, checks := range demand {
			fewest += min(checks, share)
			if checks > share {
				overShare++
			}
		}
		return fewest + max(remainder-(instances-overShare), 0), fewest + min(remainder, overShare)
	case "synced":
		if !*full {
			// One round passes the limit. Each instance may then admit in two more: it learns the
			// total when it reports the first, and has certainly done so when it reports the second.
			return limit, limit + (1+2*instances)*roundSize
		}
		peakRates := checksPerSecond()
		if s.rotates {
			peakRates *= instances
		}
		return limit, limit + min((instances-1)*limit, int(2*syncInterval.Seconds()*float64(peakRates))+instances)
	}
	return limit, limit
}

func TestModes(t *testing.T) {
	// This test runs alone, so that its load cannot starve the instances of a fault.
	size := fullOrQuick(40, 3)
	fleet := harness.Serve("--database-url", testenv.StartPostgres(t, "max_connections = 500").URL,
		"--redis-url", "redis://"+testenv.StartNode(t, nil).Address).StartMany(t, size)
	for _, instance := range fleet {
		instance.AwaitMetric(t, fmt.Sprint("quotaline_fleet_size ", size))
	}

	for _, s := range distributions {
		t.Run(s.name, func(t *testing.T) {
			row := []any{s.title}
			for _, mode := range []string{"exact", "divided", "synced"} {
				allowed := countAllowed(t, fleet, mode, s)
				fewest, most := s.bounds(mode, size)
				assert.GreaterOrEqual(t, allowed, fewest, mode)
				assert.LessOrEqual(t, allowed, most, mode)
				row = append(row, allowed)
				if mode != "exact" {
					row = append(row, strings.TrimSuffix(fmt.Sprint(fewest, " to ", most), fmt.Sprint(" to ", fewest)))
				}
			}
			modesTable.add(row...)
		})
	}
	t.Run("balance", func(t *testing.T) { testSharedBalance(t, fleet) })
}

// testSharedBalance has all the instances spend one dollar at once, in checks of a cent.
func testSharedBalance(t *testing.T, fleet []*harness.Instance) {
	const callersPerInstance = 5
	fleet[0].Apply(t, fmt.Sprintf("plans: [%s]\naccounts: [%s]", prepaidPlan, account(spender, "prepaid")))
	fleet[0].Credit(t, spender, "payment", dollar)
	for _, instance := range fleet {
		instance.AwaitKey(t, secretOf(spender))
	}
	samples := make([]sample, len(fleet)*limit)
	var callers sync.WaitGroup
	for caller := range len(fleet) * callersPerInstance {
		callers.Go(func() {
			for n := caller; n < len(samples); n += len(fleet) * callersPerInstance {
				samples[n] = sendCheck(inTurn(fleet, n), wire.Check{Key: secretOf(spender)})
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 100, count(samples, sample.isConfirmed))
	assert.EqualValues(t, len(samples)-100, count(samples, sample.isExhausted))
	assert.Equal(t, harness.Balance{Granted: dollar, Spent: dollar}, fleet[0].Balance(t, spender))
}

// countAllowed sends one key's checks, 100 for each instance, within one window. It returns how
// many were allowed.
func countAllowed(t *testing.T, fleet []*harness.Instance, mode string, s distribution) int {
	t.Helper()
	name := mode + "-" + s.name
	fleet[0].Apply(t, fmt.Sprintf(`
plans: [{name: %s, rules: [{name: cap, limit: %d, window: %s, algorithm: fixed_window, consistency: %s}]}]
accounts: [%s]`, name, limit, fullOrQuick("1m", harness.LongWindow()), mode, account(name, name)))
	for _, instance := range fleet {
		instance.AwaitKey(t, secretOf(name))
	}
	harness.WaitUntil(t, "a minute with room for the run", func() bool { return !*full || time.Now().Second() < 54 })

	if mode == "synced" && !*full {
		return countAllowedInRounds(t, fleet, name, s)
	}
	samples := startLoad(checksPerSecond(), func(n int) (*harness.Instance, wire.Check) {
		if n == len(fleet)*limit {
			return nil, wire.Check{}
		}
		return fleet[s.instanceOf(n, len(fleet))], wire.Check{Key: secretOf(name)}
	}).wait()
	require.Zero(t, count(samples, sample.isUnanswered)+count(samples, sample.degraded))
	return int(count(samples, sample.allowed))
}

// countAllowedInRounds waits after each round until Redis has counted every allowed check. That
// bounds a synced rule's excess by a number of checks, however slow the machine is.
func countAllowedInRounds(t *testing.T, fleet []*harness.Instance, name string, s distribution) (allowed int) {
	t.Helper()
	inRedis := func() int {
		usage := fleet[0].Admin(t, http.MethodGet, "/accounts/"+name+"/keys/main/usage", "")
		return int(harness.Decode[harness.Usage](t, usage).Rules[0].Used)
	}
	for n := range len(fleet) * limit {
		answer := fleet[s.instanceOf(n, len(fleet))].Check(t, secretOf(name))
		require.False(t, answer.Degraded)
		if answer.Allowed {
			allowed++
		}
		if (n+1)%roundSize == 0 {
			harness.WaitFor(t, "the instances to reconcile", allowed, inRedis)
		}
	}
	return allowed
}
