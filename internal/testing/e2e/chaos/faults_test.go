package chaos_test

import (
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

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// fault is something that goes wrong under load, and the harm that it may do.
type fault struct {
	name, title string
	strike      func(*stage)
	may         harm
	// timed faults are noticed by a timeout, and so are left to the full run.
	timed bool
}

var faults = []fault{
	{name: "frozen", title: "Redis frozen", strike: freezeRedis, may: degrade | loseCalls, timed: true},
	{name: "killed", title: "Redis killed, back empty", strike: killRedis, may: degrade | loseCounters},
	{name: "flushed", title: "Redis flushed", strike: flushRedis, may: loseCounters},
	{name: "memory", title: "Redis out of memory", strike: exhaustMemory, may: degrade},
	{name: "replies", title: "Replies dropped", strike: dropReplies, may: degrade | loseCalls},
	{name: "sentinel", title: "Sentinel failover", strike: failOver, may: degrade | loseCounters},
	{name: "silent", title: "The same, primary frozen", strike: failOverFromSilence, may: degrade | loseCounters, timed: true},
	{name: "stale", title: "Failover to a stale replica", strike: failOverToStaleReplica, may: degrade | loseCounters, timed: true},
	{name: "shard", title: "Cluster primary killed", strike: killShard, may: degrade | loseCounters, timed: true},
	{name: "slots", title: "Slot moved", strike: moveSlot},
	{name: "postgres", title: "Postgres stopped for a minute", strike: stopPostgres},
	{name: "instance", title: "Instance killed with -9", strike: killInstance, may: loseInstance},
	{name: "rolling", title: "Rolling restart", strike: restartInTurn},
}

func TestFaults(t *testing.T) {
	shareTheMachine(t)
	for _, f := range faults {
		if f.timed && !*full {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			shareTheMachine(t)
			s := &stage{t: t}
			f.strike(s)
			s.judge(f)
		})
	}
}

func (s *stage) startOnOneRedis() *testenv.Node {
	redis := testenv.StartNode(s.t, nil)
	s.start("redis://" + redis.Address)
	return redis
}

func freezeRedis(s *stage) {
	redis := s.startOnOneRedis()
	redis.Freeze(s.t, true)
	s.outage()
	redis.Freeze(s.t, false)
	s.over()
}

func killRedis(s *stage) {
	redis := s.startOnOneRedis()
	redis.Kill()
	s.outage()
	redis.Start(s.t)
	s.over()
}

func flushRedis(s *stage) {
	require.NoError(s.t, s.startOnOneRedis().Client.FlushAll(s.t.Context()).Err())
	s.over()
}

func exhaustMemory(s *stage) {
	redis := s.startOnOneRedis()
	require.NoError(s.t, redis.Client.ConfigSet(s.t.Context(), "maxmemory", "1").Err())
	s.outage()
	require.NoError(s.t, redis.Client.ConfigSet(s.t.Context(), "maxmemory", "0").Err())
	s.over()
}

func dropReplies(s *stage) {
	sized(silenceReplies, cutReplies)(s)
}

// cutReplies closes the connection in place of a reply, which needs no timeout to notice.
func cutReplies(s *stage) {
	proxy := testenv.StartProxy(s.t, "redis.sock", testenv.StartRedis(s.t).Socket())
	s.start("unix://" + proxy.Socket)
	rig.WaitUntil(s.t, "the meter to lose a reply", func() bool {
		proxy.DropNextReply()
		s.runFor(time.Second)
		return count(s.load.soFar(), func(c sample) bool { return c.is(meter) && c.degraded() }) > 0
	})
	s.over()
}

func silenceReplies(s *stage) {
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(owner, "redis", "127.0.0.1:0", testenv.StartNode(s.t, nil).Address)
	require.NoError(s.t, proxy.Start())
	s.t.Cleanup(proxy.Stop)
	s.start("redis://" + proxy.Listen)

	_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"name": "drop", "type": "timeout", "stream": "downstream"}`))
	require.NoError(s.t, err)
	s.outage()
	require.NoError(s.t, proxy.Toxics.RemoveToxic(s.t.Context(), "drop"))
	s.over()
}

func failOver(s *stage) {
	sized(failOverByTimeout, failOverByCommand)(s)
}

func failOverByCommand(s *stage) {
	redis := testenv.StartManualSentinel(s.t)
	s.start(redis.URL)
	redis.Primary.Kill()
	s.outage()
	redis.FailOver(s.t)
	s.awaitPromotion(redis.Replica)
}

func failOverByTimeout(s *stage) {
	redis := testenv.StartSentinel(s.t, nil)
	s.start(redis.URL)
	redis.Primary.Kill()
	s.awaitPromotion(redis.Replica)
}

// failOverFromSilence leaves a former primary that does not know it is one.
func failOverFromSilence(s *stage) {
	redis := testenv.StartSentinel(s.t, nil)
	s.start(redis.URL)
	redis.Primary.Freeze(s.t, true)
	s.awaitPromotion(redis.Replica)
	redis.Primary.Freeze(s.t, false)
}

func failOverToStaleReplica(s *stage) {
	redis, ctx := testenv.StartSentinel(s.t, nil), s.t.Context()
	s.start(redis.URL)
	require.NoError(s.t, redis.Replica.Client.ConfigSet(ctx, "masterauth", "keeps it from linking up again").Err())
	require.NoError(s.t, redis.Primary.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err())
	s.outage()
	require.Equal(s.t, "down", redis.Replica.Client.InfoMap(ctx, "replication").Item("Replication", "master_link_status"))
	redis.Primary.Kill()
	s.awaitPromotion(redis.Replica)
}

func killShard(s *stage) {
	cluster := testenv.StartReplicatedCluster(s.t)
	s.start(cluster.URL)
	victim := cluster.Owner(s.slotOf(cluster, "acme"))
	require.NotSame(s.t, victim, cluster.Owner(s.slotOf(cluster, "bystander")))
	victim.Kill()
	s.awaitPromotion(cluster.Replicas[slices.Index(cluster.Primaries, victim)])
	s.awaitExact()
	assert.Zero(s.t, count(s.load.soFar(), func(c sample) bool { return c.is(bystander) && c.degraded() }), "checks degraded on another shard")
}

func moveSlot(s *stage) {
	cluster := testenv.StartCluster(s.t, nil)
	s.start(cluster.URL)
	slot := s.slotOf(cluster, "acme")
	first := slices.Index(cluster.Primaries, cluster.Owner(slot))
	for move := range cluster.Primaries {
		from, to := cluster.Primaries[(first+move)%3], cluster.Primaries[(first+move+1)%3]
		cluster.MoveSlot(s.t, slot, from, to, func() { s.runFor(500 * time.Millisecond) })
	}
	s.over()
}

func stopPostgres(s *stage) {
	t, postgres := s.t, testenv.StartPostgres(s.t)
	s.databaseURL = postgres.URL
	s.startOnOneRedis()
	postgres.Stop()
	s.runFor(time.Minute)

	// A change is made where the fleet cannot hear of it.
	moveTo := func(folder string) {
		require.NoError(t, os.Rename(postgres.Folder, folder))
		postgres.Folder = folder
		postgres.Start(t)
	}
	home := postgres.Folder
	moveTo(home + "-aside")
	outsider := rig.Serve("--database-url", postgres.URL, "--redis-url", "memory").Start(t)
	outsider.Apply(t, "accounts: ["+account("newcomer", "basic")+"]")
	require.NoError(t, outsider.Stop())
	postgres.Stop()
	require.Equal(t, http.StatusUnauthorized, s.fleet()[0].Peek(t, secretOf("newcomer")).Code)

	moveTo(home)
	s.over()
	for _, instance := range s.fleet() {
		instance.AwaitKey(t, secretOf("newcomer"))
	}
	assert.True(t, !*full || time.Since(s.back) < recoveryTime, "a missed change took %s to arrive", time.Since(s.back))
}

func killInstance(s *stage) {
	s.startOnOneRedis()
	victim := s.fleet()[0]
	victim.Kill()
	s.replace(victim)
	s.over()
	for _, instance := range s.fleet() {
		instance.AwaitMetric(s.t, "quotaline_fleet_size 2")
	}
}

func restartInTurn(s *stage) {
	// A quick run's load balancer may be slow to react, so its instances wait longer for it.
	s.flags = []string{"--shutdown-delay", sized("2s", "10s")}
	s.startOnOneRedis()
	for _, old := range s.fleet()[:sized(fleetSize, 1)] {
		stopped := make(chan error, 1)
		go func() { stopped <- old.Process.Stop() }()
		rig.WaitFor(s.t, "readiness to drop", http.StatusServiceUnavailable, func() int {
			status, _ := old.Call(s.t, http.MethodGet, "/readyz", "")
			return status
		})
		s.runFor(time.Second) // until the load balancer's next probe
		s.replace(old)
		require.NoError(s.t, <-stopped)
		s.replace(old, s.serve.Start(s.t))
	}
	s.over()
	for _, instance := range s.fleet() {
		s.t.Cleanup(instance.Kill) // spares the delay
	}
}
