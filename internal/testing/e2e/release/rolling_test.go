package release_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestARollingUpgradeUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	f := startFleet(t, harness.NewStores(t))
	l := newWorkload(t, f.gateway, 10, f.instances)
	l.startGatewayChecks(50)
	l.startPosts(5)
	f.upgradeUnderLoad(t, l, f.upgradeSteps(t, f.drainAndReplace))
}

// Compose's steps do not take an instance out of the gateway. That can fail a POST, which nginx does not retry.
func TestGatewayChecksSurviveAnUpgradeWithoutDraining(t *testing.T) {
	t.Parallel()
	f := startFleet(t, harness.NewStores(t))
	l := newWorkload(t, f.gateway, 10, f.instances)
	l.startGatewayChecks(50)
	f.upgradeUnderLoad(t, l, f.upgradeSteps(t, f.replace))
}

func (f *fleet) upgradeUnderLoad(t *testing.T, l *workload, steps []step) {
	t.Helper()
	for _, step := range steps {
		l.awaitAnswers(t, 20)
		step.run()
	}
	l.awaitAnswers(t, 20)
	f.assertNothingLost(t, l)
}

// fleet is two instances behind a gateway. It starts as the first release.
type fleet struct {
	stores    harness.Stores
	flags     []string
	ports     []ports
	instances []*harness.Instance
	gateway   *gateway
}

func startFleet(tb testing.TB, stores harness.Stores, flags ...string) *fleet {
	tb.Helper()
	f := &fleet{stores: stores, flags: flags}
	for range 2 {
		p := ports{main: testenv.FreeAddress(tb), check: testenv.FreeAddress(tb)}
		f.ports = append(f.ports, p)
		f.instances = append(f.instances, f.serve(p).WithProgram(firstRelease.binary(tb)).Start(tb))
	}
	f.gateway = startGateway(tb, firstRelease.source(tb), f.ports)
	return f
}

// serve restores the default shutdown delay, which the harness turns off.
func (f *fleet) serve(p ports) harness.Command {
	return f.stores.Serve(append([]string{"--listen", p.main, "--trusted-proxies", "127.0.0.1", "--shutdown-delay", "2s"}, f.flags...)...)
}

type step struct {
	name string
	run  func()
}

// Compose's gateway.conf has the check ports, and the main ports as backups. These edits leave one kind in use.
var (
	mainPortsOnly  = []string{":8081;", ":8081 down;", " backup;", ";"}
	checkPortsOnly = []string{" backup;", " down;"}
)

// upgradeSteps returns the steps of docs/running/upgrading.md.
func (f *fleet) upgradeSteps(tb testing.TB, replace func(tb testing.TB, n int) []step) []step {
	tb.Helper()
	source := root(tb)
	steps := []step{
		{"back up", func() {
			file := filepath.Join(tb.TempDir(), "quotaline.dump")
			harness.Quotaline("backup", "--database-url", f.stores.DatabaseURL, file).WithProgram(firstRelease.binary(tb)).Output(tb)
		}},
		{"replace the gateway's files", func() { f.gateway.reload(tb, source, mainPortsOnly...) }},
	}
	for n := range f.instances {
		steps = append(steps, replace(tb, n)...)
		// nginx avoids a server for ten seconds after a failure, and would have none left if the other one stopped.
		steps = append(steps, step{"wait until it gets checks", func() { awaitChecks(tb, f.instances[n]) }})
	}
	return append(steps, step{"move to the check ports", func() { f.gateway.reload(tb, source, checkPortsOnly...) }})
}

// replace returns the steps that replace the n-th instance with this build.
func (f *fleet) replace(tb testing.TB, n int) []step {
	tb.Helper()
	return []step{
		{fmt.Sprint("stop instance ", n+1), func() {
			require.NoError(tb, f.instances[n].Stop())
			assert.Empty(tb, errorsIn(f.instances[n]))
		}},
		{fmt.Sprint("start instance ", n+1), func() {
			f.instances[n] = f.serve(f.ports[n]).Env("QUOTALINE_CHECK_LISTEN=" + f.ports[n].check).Start(tb)
		}},
	}
}

// drainAndReplace is like [fleet.replace], but keeps the instance out of the gateway meanwhile.
func (f *fleet) drainAndReplace(tb testing.TB, n int) []step {
	tb.Helper()
	source, address := root(tb), composeHost(n)+":8080"
	without := slices.Concat(mainPortsOnly, []string{address + ";", address + " down;"})
	return slices.Concat(
		[]step{{fmt.Sprint("take instance ", n+1, " out"), func() { f.gateway.reload(tb, source, without...) }}},
		f.replace(tb, n),
		[]step{{"put it back", func() { f.gateway.reload(tb, source, mainPortsOnly...) }}})
}

var allowedChecks = regexp.MustCompile(`quotaline_decisions_total\{.*allowed.*\} [1-9]`)

func awaitChecks(tb testing.TB, instance *harness.Instance) {
	tb.Helper()
	harness.WaitUntil(tb, "the gateway to use the new instance", func() bool {
		_, metrics := instance.Call(tb, http.MethodGet, "/metrics", "")
		return allowedChecks.Match(metrics)
	})
}

// assertNothingLost stops the load, and compares its answers with the counters, the history and the bill.
func (f *fleet) assertNothingLost(tb testing.TB, l *workload) {
	tb.Helper()
	l.stop()
	l.requireNoFailure(tb)
	assert.EqualValues(tb, cappedQuota, l.totals[cappedAccount].Allowed)
	assert.Positive(tb, l.totals[cappedAccount].Refused)

	reader := f.instances[0]
	for account, want := range l.totals {
		harness.WaitFor(tb, "the history of "+account, want, func() harness.Totals { return reader.Usage(tb, account).Totals })
		assert.Equal(tb, want.Cost, reader.Usage(tb, account).Rules[0].Used, "the counter of %s", account)
	}
	lines := map[string]harness.BillingLine{}
	for _, line := range reader.Bill(tb, "current") {
		lines[line.Account] = line
	}
	for account, want := range l.totals {
		require.Equal(tb, want, lines[account].Totals, "the bill of %s", account)
		assert.Equal(tb, want.Cost, lines[account].Quotas[0].Used, "the billed quota of %s", account)
	}
	for _, instance := range f.instances {
		assert.Empty(tb, errorsIn(instance))
	}
}
