package chaos_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	fleetSize    = 3
	redisTimeout = 250 * time.Millisecond
	// initialCount is put on the large quota before the load starts. It is so high that the load
	// cannot hide its loss.
	initialCount = 1_000_000
)

// The load sends these checks in turn. Each route has its own quota. The large quota never runs
// out, and the other three quotas are used up before the load starts.
var (
	large     = wire.Check{Key: secretOf("acme"), Route: "GET /large"}
	open      = wire.Check{Key: secretOf("acme"), Route: "GET /open"}
	local     = wire.Check{Key: secretOf("acme"), Route: "GET /local"}
	closed    = wire.Check{Key: secretOf("acme"), Route: "GET /closed"}
	bystander = wire.Check{Key: secretOf("bystander"), Route: "GET /large"}
	workload  = []wire.Check{large, open, local, closed, bystander}
)

func (s sample) is(check wire.Check) bool { return s.Key == check.Key && s.Route == check.Route }

// fixtureConfig ends with the rules that witness the bill, which cover every route and refuse nothing.
func fixtureConfig() string {
	return fmt.Sprintf(`
plans:
  - name: basic
    rules:
      - {name: large, limit: 1000000000, window: month, routes: [/large]}
      - {name: open, limit: %[1]d, window: month, routes: [/open], on_failure: open}
      - {name: local, limit: %[1]d, window: month, routes: [/local], on_failure: local}
      - {name: closed, limit: %[1]d, window: month, routes: [/closed], on_failure: closed}
      - {name: requests, limit: 1000000000, window: month, counts: requests}
      - {name: cost, limit: 1000000000, window: month}
      - {name: tokens, limit: 1000000000, window: month, counts: tokens}
      - {name: admitted, limit: 1000000000, window: %[2]s, algorithm: fixed_window, per: account, counts: requests}
accounts: [%[3]s, %[4]s, %[5]s]`, limit, harness.LongWindow(), account("acme", "basic"), account("bystander", "basic"), account(shopper, "basic"))
}

// fixture is a fleet under steady load, behind a simulated load balancer that a fault can
// reconfigure.
type fixture struct {
	t           *testing.T
	databaseURL string
	flags       []string
	serve       harness.Command
	backends    atomic.Pointer[[]*harness.Instance]
	load        *load
	orders      *orders
	prepaid     prepaid
	// recoveredAt is when the fault ended.
	recoveredAt time.Time
}

// start starts the fleet and returns once the load is steady. It creates a database if none is set.
func (fx *fixture) start(redisURL string) {
	t := fx.t
	if fx.databaseURL == "" {
		fx.databaseURL = testenv.Database(t)
	}
	fx.serve = harness.Serve(append(fx.flags, "--database-url", fx.databaseURL, "--redis-url", redisURL,
		"--config", harness.WriteTempFile(t, fixtureConfig()), "--redis-timeout", fullOrQuick(redisTimeout, harness.HangTimeout).String())...)
	fleet := fx.serve.StartMany(t, fleetSize)
	fx.backends.Store(&fleet)
	for _, instance := range fleet {
		instance.AwaitKey(t, large.Key)
		instance.AwaitMetric(t, fmt.Sprint("quotaline_fleet_size ", fleetSize))
	}
	for rule, used := range map[string]int{"large": initialCount, "open": limit, "local": limit, "closed": limit} {
		fleet[0].Admin(t, http.MethodPut, "/accounts/acme/counters/"+rule, fmt.Sprintf(`{"used": %d}`, used))
	}

	fx.startPrepaid()
	fx.load = startLoad(checksPerSecond(), func(n int) (*harness.Instance, wire.Check) {
		return inTurn(fx.fleet(), n), workload[n%len(workload)]
	})
	t.Cleanup(func() { fx.load.stop() })
	fx.orders = startOrders(t, fx.fleet)
	fx.runFor(2 * time.Second)
	fx.useUpBalance(usedUpFirst)
}

func (fx *fixture) fleet() []*harness.Instance {
	return *fx.backends.Load()
}

// replace takes an instance out of the rotation, and puts others in.
func (fx *fixture) replace(old *harness.Instance, others ...*harness.Instance) {
	kept := slices.DeleteFunc(slices.Clone(fx.fleet()), func(i *harness.Instance) bool { return i == old })
	fx.backends.Store(new(append(kept, others...)))
}

// runFor lets the load run for a duration. A quick run waits for a few dozen checks instead.
func (fx *fixture) runFor(duration time.Duration) {
	if *full {
		time.Sleep(duration)
		return
	}
	enough := len(fx.load.completed()) + 5*fleetSize*len(workload)
	harness.WaitUntil(fx.t, "more checks", func() bool { return len(fx.load.completed()) >= enough })
}

// holdFault lets a fault last longer than maxChargeLoss, so that the test notices if every charge
// made during the fault is lost.
func (fx *fixture) holdFault() {
	fx.runFor(6 * time.Second)
	fx.awaitCredit()
}

// markRecovered records the end of the fault, from which the time to exact counting is measured.
func (fx *fixture) markRecovered() {
	fx.recoveredAt = time.Now()
	fx.prepaid.payerCredits.stopAdding()
}

// awaitPromotion waits until a replica has become a primary, and marks the fault as ended.
func (fx *fixture) awaitPromotion(replica *testenv.Node) {
	harness.WaitFor(fx.t, "the promotion", "master", func() string {
		return replica.Client.InfoMap(fx.t.Context(), "replication").Item("Replication", "role")
	})
	fx.markRecovered()
}

// targetSlot returns the cluster slot that acme shares with the prepaid accounts.
func (fx *fixture) targetSlot(cluster *testenv.Cluster) int64 {
	slot := fx.slotOf(cluster, "acme")
	for _, a := range prepaidAccounts {
		require.Equal(fx.t, slot, fx.slotOf(cluster, a.name), "the slot of %s", a.name)
	}
	return slot
}

// slotOf returns the cluster slot of an account's counters.
func (fx *fixture) slotOf(cluster *testenv.Cluster, account string) int64 {
	tag := testenv.Query[string](fx.t, fx.databaseURL, "SELECT 'a:' || id FROM accounts WHERE name = '"+account+"'")[0]
	slot, err := cluster.Primaries[0].Client.ClusterKeySlot(fx.t.Context(), tag).Result()
	require.NoError(fx.t, err)
	return slot
}
