package chaos_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	fleetSize    = 3
	redisTimeout = 250 * time.Millisecond
	// headStart is on the meter before the load, so that the load cannot make up for its loss.
	headStart = 1_000_000
)

// The load is these checks in turn. Each route has a quota of its own. The meter
// never runs out, and the other three are used up before the load starts.
var (
	meter     = wire.Check{Key: secretOf("acme"), Route: "GET /meter"}
	open      = wire.Check{Key: secretOf("acme"), Route: "GET /open"}
	local     = wire.Check{Key: secretOf("acme"), Route: "GET /local"}
	closed    = wire.Check{Key: secretOf("acme"), Route: "GET /closed"}
	bystander = wire.Check{Key: secretOf("bystander"), Route: "GET /meter"}
	workload  = []wire.Check{meter, open, local, closed, bystander}
)

func (s sample) is(check wire.Check) bool { return s.Key == check.Key && s.Route == check.Route }

func stageConfig() string {
	return fmt.Sprintf(`
plans:
  - name: basic
    rules:
      - {name: meter, limit: 1000000000, window: month, routes: [/meter]}
      - {name: open, limit: %[1]d, window: month, routes: [/open], on_failure: open}
      - {name: local, limit: %[1]d, window: month, routes: [/local], on_failure: local}
      - {name: closed, limit: %[1]d, window: month, routes: [/closed], on_failure: closed}
accounts: [%[2]s, %[3]s]`, limit, account("acme", "basic"), account("bystander", "basic"))
}

// stage is a fleet under steady load, behind a load balancer that a fault steers.
type stage struct {
	t           *testing.T
	databaseURL string
	flags       []string
	serve       rig.Command
	rotation    atomic.Pointer[[]*rig.Instance]
	load        *load
	// back is when the fault was over.
	back time.Time
}

// start returns once the load is steady. Without a database, it makes one.
func (s *stage) start(redisURL string) {
	t := s.t
	if s.databaseURL == "" {
		s.databaseURL = testenv.Database(t)
	}
	s.serve = rig.Serve(append(s.flags, "--database-url", s.databaseURL, "--redis-url", redisURL, "--config", rig.File(t, stageConfig()),
		"--redis-timeout", sized(redisTimeout, rig.HangTimeout).String())...)
	fleet := s.serve.StartMany(t, fleetSize)
	s.rotation.Store(&fleet)
	for _, instance := range fleet {
		instance.AwaitKey(t, meter.Key)
		instance.AwaitMetric(t, fmt.Sprint("quotaline_fleet_size ", fleetSize))
	}
	for rule, used := range map[string]int{"meter": headStart, "open": limit, "local": limit, "closed": limit} {
		fleet[0].Admin(t, http.MethodPut, "/accounts/acme/counters/"+rule, fmt.Sprintf(`{"used": %d}`, used))
	}

	s.load = startLoad(func(n int) (*rig.Instance, wire.Check) {
		fleet := s.fleet()
		return fleet[n%len(fleet)], workload[n%len(workload)]
	})
	t.Cleanup(func() { s.load.stop() })
	s.runFor(2 * time.Second)
}

func (s *stage) fleet() []*rig.Instance {
	return *s.rotation.Load()
}

// replace takes an instance out of the rotation, and puts others in.
func (s *stage) replace(old *rig.Instance, others ...*rig.Instance) {
	kept := slices.DeleteFunc(slices.Clone(s.fleet()), func(i *rig.Instance) bool { return i == old })
	s.rotation.Store(new(append(kept, others...)))
}

// runFor lets the load go on. A quick run waits for a few dozen checks instead.
func (s *stage) runFor(duration time.Duration) {
	if *full {
		time.Sleep(duration)
		return
	}
	enough := len(s.load.soFar()) + 5*fleetSize*len(workload)
	rig.WaitUntil(s.t, "more checks", func() bool { return len(s.load.soFar()) >= enough })
}

// outage outlasts the spending that may be forgotten, so that forgetting it all shows.
func (s *stage) outage() {
	s.runFor(6 * time.Second)
}

// over marks the moment from which exact counting is awaited.
func (s *stage) over() {
	s.back = time.Now()
}

// awaitPromotion ends a fault when a replica has become a primary.
func (s *stage) awaitPromotion(replica *testenv.Node) {
	rig.WaitFor(s.t, "the promotion", "master", func() string {
		return replica.Client.InfoMap(s.t.Context(), "replication").Item("Replication", "role")
	})
	s.over()
}

// slotOf returns the cluster slot of an account's counters.
func (s *stage) slotOf(cluster *testenv.Cluster, account string) int64 {
	tag := testenv.Query[string](s.t, s.databaseURL, "SELECT 'a:' || id FROM accounts WHERE name = '"+account+"'")[0]
	slot, err := cluster.Primaries[0].Client.ClusterKeySlot(s.t.Context(), tag).Result()
	require.NoError(s.t, err)
	return slot
}
