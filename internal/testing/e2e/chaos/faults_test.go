package chaos_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// fault is a failure that is injected under load, with the effects that it is allowed to have.
type fault struct {
	name, title string
	inject      func(*fixture)
	tolerated   effects
	// fullOnly is set for faults that only a timeout detects, which are too slow for a quick run.
	fullOnly bool
}

var faults = []fault{
	{name: "frozen", title: "Redis frozen", inject: freezeRedis, tolerated: degrade | loseCalls, fullOnly: true},
	{name: "killed", title: "Redis killed, back empty", inject: killRedis, tolerated: degrade | loseCounters},
	{name: "restarted", title: "Redis restarted with its data", inject: restartRedis, tolerated: degrade | replaceRedis},
	{name: "snapshot", title: "Redis restarted from an old snapshot", inject: restartFromSnapshot, tolerated: degrade | loseCounters},
	{name: "flushed", title: "Redis flushed", inject: flushRedis, tolerated: loseCounters},
	{name: "memory", title: "Redis out of memory", inject: exhaustMemory, tolerated: degrade},
	{name: "replies", title: "Replies dropped", inject: dropReplies, tolerated: degrade | loseCalls},
	{name: "late", title: "Replies late", inject: delayReplies, tolerated: degrade | loseCalls, fullOnly: true},
	{name: "sentinel", title: "Sentinel failover", inject: failOver, tolerated: degrade | loseCounters},
	{name: "silent", title: "The same, primary frozen", inject: failOverFromFrozen, tolerated: degrade | loseCounters, fullOnly: true},
	{name: "stale", title: "Failover to a stale replica", inject: failOverToStaleReplica, tolerated: degrade | loseCounters, fullOnly: true},
	{name: "shard", title: "Cluster primary killed", inject: killShard, tolerated: degrade | loseCounters, fullOnly: true},
	{name: "slots", title: "Slot moved", inject: moveSlot, tolerated: moveBalances},
	{name: "postgres", title: "Postgres stopped for a minute", inject: stopPostgres},
	{name: "both", title: "Redis flushed while Postgres is away", inject: flushRedisWithoutPostgres, tolerated: loseCounters},
	{name: "instance", title: "Instance killed with -9", inject: killInstance, tolerated: loseInstance},
	{name: "period", title: "The same, as a period ends", inject: killInstanceAtPeriodEnd, tolerated: loseInstance},
	{name: "rolling", title: "Rolling restart", inject: rollingRestart},
}

func TestFaults(t *testing.T) {
	parallelUnlessFull(t)
	for _, f := range faults {
		if f.fullOnly && !*full {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			parallelUnlessFull(t)
			fx := &fixture{t: t}
			f.inject(fx)
			fx.verify(f)
		})
	}
}

func (fx *fixture) startOnOneRedis() *testenv.Node {
	redis := testenv.StartNode(fx.t, nil)
	fx.start("redis://" + redis.Address)
	return redis
}

func freezeRedis(fx *fixture) {
	redis := fx.startOnOneRedis()
	redis.Freeze(fx.t, true)
	fx.holdFault()
	redis.Freeze(fx.t, false)
	fx.markRecovered()
}

func killRedis(fx *fixture) {
	redis := fx.startOnOneRedis()
	redis.Kill()
	fx.holdFault()
	redis.Start(fx.t)
	fx.markRecovered()
}

// restartRedis stops Redis between checks, because a check that it left unanswered would be uncertain.
func restartRedis(fx *fixture) {
	redis := testenv.StartRedis(fx.t)
	fx.start(redis.URL)
	fx.load.pauseFor(redis.Stop)
	fx.holdFault()
	redis.Start(fx.t)
	fx.markRecovered()
}

func restartFromSnapshot(fx *fixture) {
	redis := fx.startOnOneRedis()
	require.NoError(fx.t, redis.Client.Save(fx.t.Context()).Err())
	fx.holdFault()
	fx.useUpBalance(usedUpSecond)
	redis.Kill()
	fx.runFor(100 * time.Millisecond)
	redis.Start(fx.t)
	fx.markRecovered()
}

func flushRedis(fx *fixture) {
	require.NoError(fx.t, fx.startOnOneRedis().Client.FlushAll(fx.t.Context()).Err())
	fx.markRecovered()
}

func exhaustMemory(fx *fixture) {
	redis := fx.startOnOneRedis()
	require.NoError(fx.t, redis.Client.ConfigSet(fx.t.Context(), "maxmemory", "1").Err())
	fx.holdFault()
	require.NoError(fx.t, redis.Client.ConfigSet(fx.t.Context(), "maxmemory", "0").Err())
	fx.markRecovered()
}

func dropReplies(fx *fixture) {
	fullOrQuick(silenceReplies, cutReplies)(fx)
}

// cutReplies closes the connection instead of replying, which an instance detects without a
// timeout.
func cutReplies(fx *fixture) {
	proxy := testenv.StartProxy(fx.t, "redis.sock", testenv.StartRedis(fx.t).Socket())
	fx.start("unix://" + proxy.Socket)
	harness.WaitUntil(fx.t, "the large quota to lose a reply", func() bool {
		proxy.DropNextReply()
		fx.runFor(time.Second)
		return count(fx.load.completed(), func(c sample) bool { return c.is(large) && c.degraded() }) > 0
	})
	fx.markRecovered()
}

func silenceReplies(fx *fixture) {
	fx.disturbReplies(`"type": "timeout"`)
}

// delayReplies lets Redis act on each call, but answer only after the instance has given up.
func delayReplies(fx *fixture) {
	fx.disturbReplies(fmt.Sprintf(`"type": "latency", "attributes": {"latency": %d}`, 2*redisTimeout.Milliseconds()))
}

// disturbReplies starts the fleet, and applies one of Toxiproxy's toxics to Redis's replies for a while.
func (fx *fixture) disturbReplies(toxic string) {
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(api, "redis", "127.0.0.1:0", testenv.StartNode(fx.t, nil).Address)
	require.NoError(fx.t, proxy.Start())
	fx.t.Cleanup(proxy.Stop)
	fx.start("redis://" + proxy.Listen)

	_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"name": "fault", "stream": "downstream", ` + toxic + `}`))
	require.NoError(fx.t, err)
	fx.holdFault()
	require.NoError(fx.t, proxy.Toxics.RemoveToxic(fx.t.Context(), "fault"))
	fx.markRecovered()
}

func failOver(fx *fixture) {
	fullOrQuick(failOverByTimeout, failOverByCommand)(fx)
}

func failOverByCommand(fx *fixture) {
	redis := testenv.StartManualSentinel(fx.t)
	fx.start(redis.URL)
	redis.Primary.Kill()
	fx.holdFault()
	redis.FailOver(fx.t)
	fx.awaitPromotion(redis.Replica)
}

func failOverByTimeout(fx *fixture) {
	redis := testenv.StartSentinel(fx.t, nil)
	fx.start(redis.URL)
	redis.Primary.Kill()
	fx.awaitPromotion(redis.Replica)
}

// failOverFromFrozen leaves a former primary that still believes it is the primary.
func failOverFromFrozen(fx *fixture) {
	redis := testenv.StartSentinel(fx.t, nil)
	fx.start(redis.URL)
	redis.Primary.Freeze(fx.t, true)
	fx.awaitPromotion(redis.Replica)
	redis.Primary.Freeze(fx.t, false)
}

func failOverToStaleReplica(fx *fixture) {
	redis, ctx := testenv.StartSentinel(fx.t, nil), fx.t.Context()
	fx.start(redis.URL)
	require.NoError(fx.t, redis.Replica.Client.ConfigSet(ctx, "masterauth", "keeps it from linking up again").Err())
	require.NoError(fx.t, redis.Primary.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err())
	fx.holdFault()
	require.Equal(fx.t, "down", redis.Replica.Client.InfoMap(ctx, "replication").Item("Replication", "master_link_status"))
	fx.useUpBalance(usedUpSecond)
	redis.Primary.Kill()
	fx.awaitPromotion(redis.Replica)
}

func killShard(fx *fixture) {
	cluster := testenv.StartReplicatedCluster(fx.t)
	fx.start(cluster.URL)
	victim := cluster.Owner(fx.targetSlot(cluster))
	require.NotSame(fx.t, victim, cluster.Owner(fx.slotOf(cluster, "bystander")))
	victim.Kill()
	fx.awaitPromotion(cluster.Replicas[slices.Index(cluster.Primaries, victim)])
	fx.awaitExact()
	assert.Zero(fx.t, count(fx.load.completed(), func(c sample) bool { return c.is(bystander) && c.degraded() }), "checks degraded on another shard")
}

func moveSlot(fx *fixture) {
	cluster := testenv.StartCluster(fx.t, nil)
	fx.start(cluster.URL)
	slot := fx.targetSlot(cluster)
	first := slices.Index(cluster.Primaries, cluster.Owner(slot))
	for move := range cluster.Primaries {
		from, to := cluster.Primaries[(first+move)%3], cluster.Primaries[(first+move+1)%3]
		isEmpty := func(node *testenv.Node) bool {
			return node.Client.ClusterCountKeysInSlot(fx.t.Context(), int(slot)).Val() == 0
		}
		cluster.MoveSlot(fx.t, slot, from, to, func() {
			// Checks wait while the account's counters and its meter are on different shards.
			if isEmpty(from) || isEmpty(to) {
				fx.runFor(500 * time.Millisecond)
			}
		})
	}
	fx.markRecovered()
}

func stopPostgres(fx *fixture) {
	t, postgres := fx.t, testenv.StartPostgres(fx.t)
	fx.databaseURL = postgres.URL
	redis := fx.startOnOneRedis()
	postgres.Stop()
	fx.runFor(time.Minute)
	fx.awaitCredit()

	// Postgres restarts in another folder, so that the fleet misses a change to the catalog.
	moveTo := func(folder string) {
		require.NoError(t, os.Rename(postgres.Folder, folder))
		postgres.Folder = folder
		postgres.Start(t)
	}
	home := postgres.Folder
	moveTo(home + "-aside")
	// With an empty store of its own, this instance would report that Redis has lost its data.
	isolated := harness.Serve("--database-url", postgres.URL, "--redis-url", "redis://"+redis.Address).Start(t)
	isolated.Apply(t, "accounts: ["+account("newcomer", "basic")+"]")
	require.NoError(t, isolated.Stop())
	postgres.Stop()
	require.Equal(t, http.StatusUnauthorized, fx.fleet()[0].Peek(t, secretOf("newcomer")).Code)

	moveTo(home)
	fx.markRecovered()
	for _, instance := range fx.fleet() {
		instance.AwaitKey(t, secretOf("newcomer"))
	}
	assert.True(t, !*full || time.Since(fx.recoveredAt) < maxRecoveryTime, "a missed change took %s to arrive", time.Since(fx.recoveredAt))
}

// flushRedisWithoutPostgres leaves the latest spending nowhere but in the instances' memory.
func flushRedisWithoutPostgres(fx *fixture) {
	redis := fx.startOnOneRedis()
	reconnect := testenv.CutOff(fx.t, fx.databaseURL)
	fx.holdFault()
	if *full { // A quick run would wait for the checkpoint.
		fx.useUpBalance(usedUpSecond)
	}
	require.NoError(fx.t, redis.Client.FlushAll(fx.t.Context()).Err())
	fx.runFor(2 * time.Second)
	reconnect()
	fx.markRecovered()
}

func killInstance(fx *fixture) {
	fx.startOnOneRedis()
	fx.kill(fx.fleet()[0])
}

// kill ends an instance with SIGKILL, and waits until the others have noticed.
func (fx *fixture) kill(victim *harness.Instance) {
	victim.Kill()
	fx.replace(victim)
	fx.markRecovered()
	for _, instance := range fx.fleet() {
		instance.AwaitMetric(fx.t, "quotaline_fleet_size 2")
	}
}

func rollingRestart(fx *fixture) {
	// In a quick run the load balancer may react slowly, so the instances wait longer for it.
	fx.flags = []string{"--shutdown-delay", fullOrQuick("2s", "10s")}
	fx.startOnOneRedis()
	for _, old := range fx.fleet()[:fullOrQuick(fleetSize, 1)] {
		stopped := make(chan error, 1)
		go func() { stopped <- old.Process.Stop() }()
		harness.WaitFor(fx.t, "readiness to drop", http.StatusServiceUnavailable, func() int {
			status, _ := old.Call(fx.t, http.MethodGet, "/readyz", "")
			return status
		})
		fx.runFor(time.Second) // until the load balancer's next probe
		fx.replace(old)
		require.NoError(fx.t, <-stopped)
		fx.replace(old, fx.serve.Start(fx.t))
	}
	fx.markRecovered()
	for _, instance := range fx.fleet() {
		fx.t.Cleanup(instance.Kill) // skips the shutdown delay
	}
}
