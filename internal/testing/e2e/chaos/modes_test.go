package chaos_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	limit = 100
	// syncPause is that of an instance with few subjects to reconcile.
	syncPause = 100 * time.Millisecond
	// roundSize is how many checks a quick run sends between waits for reconciling.
	roundSize = 10
)

var modesTable = table{columns: []string{"Traffic", "`exact`", "`divided`", "Its formula", "`synced`", "Its formula"}}

// spread is a way to deal a run's checks to the instances.
type spread struct {
	name, title string
	instanceOf  func(check, instances int) int
	// moves says that each instance in turn gets the whole rate.
	moves bool
}

var spreads = []spread{
	{name: "even", title: "Even", instanceOf: func(check, instances int) int { return check % instances }},
	{name: "skewed", title: "90% on one instance", instanceOf: func(check, instances int) int {
		if check%10 != 0 {
			return 0
		}
		return 1 + check/10%(instances-1)
	}},
	{name: "single", title: "All on one instance", instanceOf: func(int, int) int { return 0 }},
	{name: "moving", title: "100 on each in turn", instanceOf: func(check, _ int) int { return check / limit }, moves: true},
}

// bounds returns the fewest and the most checks that a mode may admit.
func (s spread) bounds(mode string, instances int) (fewest, most int) {
	switch mode {
	case "divided":
		demand := make([]int, instances)
		for check := range instances * limit {
			demand[s.instanceOf(check, instances)]++
		}
		// The ranks are unknown, so the remainder may be where it is wanted or where it is not.
		share, remainder, wanting := limit/instances, limit%instances, 0
		for _, checks := range demand {
			if fewest += min(checks, share); checks > share {
				wanting++
			}
		}
		return fewest + max(remainder-(instances-wanting), 0), fewest + min(remainder, wanting)
	case "synced":
		if !*full {
			// One round passes the limit. Each instance may then admit in two more: it learns the
			// total when it reports the first, and has certainly done so when it reports the second.
			return limit, limit + (1+2*instances)*roundSize
		}
		peakRates := checksPerSecond()
		if s.moves {
			peakRates *= instances
		}
		return limit, limit + min((instances-1)*limit, int(2*syncPause.Seconds()*float64(peakRates))+instances)
	}
	return limit, limit
}

func TestModes(t *testing.T) {
	shareTheMachine(t)
	size := sized(40, 3)
	fleet := rig.Serve("--database-url", testenv.StartPostgres(t, "max_connections = 500").URL,
		"--redis-url", "redis://"+testenv.StartNode(t, nil).Address).StartMany(t, size)
	for _, instance := range fleet {
		instance.AwaitMetric(t, fmt.Sprint("quotaline_fleet_size ", size))
	}

	for _, s := range spreads {
		t.Run(s.name, func(t *testing.T) {
			row := []any{s.title}
			for _, mode := range []string{"exact", "divided", "synced"} {
				admitted := admittedBy(t, fleet, mode, s)
				fewest, most := s.bounds(mode, size)
				assert.GreaterOrEqual(t, admitted, fewest, mode)
				assert.LessOrEqual(t, admitted, most, mode)
				if row = append(row, admitted); mode != "exact" {
					row = append(row, strings.TrimSuffix(fmt.Sprint(fewest, " to ", most), fmt.Sprint(" to ", fewest)))
				}
			}
			modesTable.add(row...)
		})
	}
}

// admittedBy sends one key's checks, 100 for each instance, within one window.
func admittedBy(t *testing.T, fleet []*rig.Instance, mode string, s spread) int {
	t.Helper()
	name := mode + "-" + s.name
	fleet[0].Apply(t, fmt.Sprintf(`
plans: [{name: %s, rules: [{name: cap, limit: %d, window: %s, algorithm: fixed_window, consistency: %s}]}]
accounts: [%s]`, name, limit, sized("1m", rig.LongWindow()), mode, account(name, name)))
	for _, instance := range fleet {
		instance.AwaitKey(t, secretOf(name))
	}
	rig.WaitUntil(t, "a minute with room for the run", func() bool { return !*full || time.Now().Second() < 54 })

	if mode == "synced" && !*full {
		return admittedInRounds(t, fleet, name, s)
	}
	samples := startLoad(func(n int) (*rig.Instance, wire.Check) {
		if n == len(fleet)*limit {
			return nil, wire.Check{}
		}
		return fleet[s.instanceOf(n, len(fleet))], wire.Check{Key: secretOf(name)}
	}).wait()
	require.Zero(t, count(samples, sample.lost)+count(samples, sample.degraded))
	return int(count(samples, sample.allowed))
}

// admittedInRounds waits after each round until Redis has all that was admitted. That
// bounds a synced rule's excess by a number of checks, however slow the machine is.
func admittedInRounds(t *testing.T, fleet []*rig.Instance, name string, s spread) (admitted int) {
	t.Helper()
	inRedis := func() int {
		usage := fleet[0].Admin(t, http.MethodGet, "/accounts/"+name+"/keys/main/usage", "")
		return int(rig.Decode[rig.Usage](t, usage).Rules[0].Used)
	}
	for n := range len(fleet) * limit {
		answer := fleet[s.instanceOf(n, len(fleet))].Check(t, secretOf(name))
		require.False(t, answer.Degraded)
		if answer.Allowed {
			admitted++
		}
		if (n+1)%roundSize == 0 {
			rig.WaitFor(t, "the instances to reconcile", admitted, inRedis)
		}
	}
	return admitted
}
