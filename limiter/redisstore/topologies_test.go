package redisstore_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestContractOnAClusterWithTLSAndAnACLUser(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, testenv.NewCertificate(t))
	storetest.Run(t, func(t *testing.T) limiter.Store { return open(t, cluster.URL+"&skip_verify=true") })
}

func TestTLSAndPasswordsAreChecked(t *testing.T) {
	t.Parallel()
	address := testenv.StartNode(t, testenv.NewCertificate(t)).Address
	ping := func(password, query string) error {
		return open(t, "rediss://"+testenv.RedisUser+":"+password+"@"+address+query).Ping(t.Context())
	}
	require.NoError(t, ping(testenv.RedisPassword, "?skip_verify=true"))
	require.ErrorContains(t, ping(testenv.RedisPassword, ""), "certificate")
	require.ErrorContains(t, ping("wrong", "?skip_verify=true"), "WRONGPASS")
}

func TestAURLForAnotherKindOfServerIsCorrected(t *testing.T) {
	t.Parallel()
	sentinel, cluster := testenv.StartManualSentinel(t), testenv.StartCluster(t, nil)
	server, sentinelAddress, secured := sentinel.Primary.Address, sentinel.Watcher.Address, testenv.StartNode(t, testenv.NewCertificate(t), "cluster-enabled yes", "cluster-port "+testenv.FreePort(t))
	oneShard := testenv.StartNode(t, nil, "cluster-enabled yes", "cluster-port "+testenv.FreePort(t))
	require.NoError(t, oneShard.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())

	advice := map[string]string{
		"redis://" + oneShard.Address:                                  "use redis+cluster://" + oneShard.Address,
		"redis://" + oneShard.Address + "/1":                           "use redis+cluster://" + oneShard.Address,
		"redis://" + server + "/99":                                    "name a database that it has",
		"redis://" + sentinelAddress:                                   "use redis+sentinel://" + sentinelAddress + "?master_name=",
		"redis://" + sentinel.Replica.Address:                          "it is a replica",
		"redis+cluster://" + server:                                    "use redis://" + server,
		"redis+cluster://" + sentinelAddress:                           "use redis+sentinel://" + sentinelAddress + "?master_name=",
		"redis+sentinel://" + server + "?master_name=main":             "use redis://" + server,
		"redis+sentinel://" + sentinelAddress + "?master_name=unknown": "correct master_name",
	}
	for _, shard := range cluster.Primaries {
		advice["redis://"+shard.Address] = "use redis+cluster://" + shard.Address
	}
	advice["rediss://"+testenv.RedisUser+":"+testenv.RedisPassword+"@"+secured.Address+"?skip_verify=true"] = "use rediss+cluster://" + secured.Address
	for url, want := range advice {
		assert.ErrorContains(t, open(t, url).Ping(t.Context()), want, url)
	}
}

// clientPerShard returns a client for each primary, with a subject that is stored on that primary.
func clientPerShard(t *testing.T, cluster *testenv.Cluster, l *limiter.Limiter, rules ...limiter.Rule) map[*testenv.Node]*client {
	t.Helper()
	clients := map[*testenv.Node]*client{}
	for n := 0; len(clients) < len(cluster.Primaries); n++ {
		c := newClient(t, l, rules...)
		c.request.Account = fmt.Sprint(n)
		clients[cluster.Owner(c.slot(cluster))] = c
	}
	return clients
}

func (c *client) slot(cluster *testenv.Cluster) int64 {
	return cluster.Primaries[0].Client.ClusterKeySlot(c.t.Context(), "a:"+c.request.Account).Val()
}

func (c *client) awaitAnswer() (answer *limiter.Decision) {
	c.t.Helper()
	require.Eventually(c.t, func() bool {
		answer = c.check()
		return answer.Failure == nil
	}, time.Minute, time.Millisecond)
	return answer
}

func TestAFailingShardAffectsOnlyItsOwnSubjects(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, nil)
	store := open(t, cluster.URL)
	require.NoError(t, store.Ping(t.Context()))
	clients := clientPerShard(t, cluster, limiter.New(store), yearly("year", 1000))
	failing := cluster.Primaries[0] // the seed

	failing.Freeze(t, true)
	held := make(chan *limiter.Decision)
	go func() { held <- clients[failing].check() }()
	for _, healthy := range cluster.Primaries[1:] {
		clients[healthy].checkConcurrently(100)
		assert.EqualValues(t, 101, clients[healthy].used())
	}
	failing.Kill()
	require.Error(t, (<-held).Failure)
	for range 3 {
		require.ErrorContains(t, clients[failing].check().Failure, failing.Address)
	}
	for _, server := range store.Servers() {
		assert.Equal(t, server.Name == failing.Address, server.Down != nil, server.Name)
	}
	assert.EqualValues(t, 102, clients[cluster.Primaries[1]].used())
}

func TestCountingFollowsASlotThatMoves(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, nil)
	from, to := cluster.Primaries[1], cluster.Primaries[2]
	l := limiter.New(open(t, cluster.URL))
	perAccount := yearly("account", 1000)
	perAccount.Per = limiter.PerAccount
	oneKey := clientPerShard(t, cluster, l, yearly("key", 1000))[from]
	twoKeys := newClient(t, l, yearly("key", 1000), perAccount)
	twoKeys.request.Subject = limiter.Subject{Account: oneKey.request.Account, Key: "other"}
	checks, held := oneKey.used(), make(chan *limiter.Decision, 100)
	twoKeys.used()

	cluster.MoveSlot(t, oneKey.slot(cluster), from, to, func() {
		checks++
		assert.Equal(t, checks, oneKey.used())
		go func() { held <- twoKeys.check() }() // It waits while its keys are on different nodes.
	})
	for range checks - 1 {
		require.NoError(t, (<-held).Failure)
	}
	assert.Equal(t, checks+1, twoKeys.used())
	assert.Zero(t, from.Client.DBSize(t.Context()).Val())
}

func TestCountingFollowsASentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := testenv.StartSentinel(t, testenv.NewCertificate(t))
	c := newClient(t, limiter.New(open(t, sentinel.URL+"&skip_verify=true&route_randomly=true")), yearly("year", 1000))
	c.awaitAnswer()
	require.Eventually(t, func() bool { return sentinel.Replica.Client.DBSize(t.Context()).Val() == 1 }, time.Minute, time.Millisecond)

	sentinel.Primary.Kill()
	assert.EqualValues(t, 2, c.awaitAnswer().Binding().Used)
}

func TestAnEvictionPolicyIsReported(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, redis.URL)
	require.NoError(t, store.CheckEviction(t.Context()))
	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
	require.ErrorContains(t, store.CheckEviction(t.Context()), "volatile-lru")
}

func TestTheBreakerOpensAndClosesByItself(t *testing.T) {
	t.Parallel()
	node := testenv.StartNode(t, nil)
	sent := make(chan redisstore.Call, 1000)
	store := open(t, "redis://"+node.Address, redisstore.WithTimeout(50*time.Millisecond), redisstore.WithObserver(func(c redisstore.Call) { sent <- c }))
	c := newClient(t, limiter.New(store), yearly("year", 1000))

	node.Freeze(t, true)
	for len(sent) < 3 { // A check that queues behind a failed call is not sent.
		require.Error(t, c.check().Failure)
	}
	for range 3 {
		require.Error(t, (<-sent).Err)
	}
	for _, decision := range c.checkConcurrently(200) {
		require.ErrorContains(t, decision.Failure, "nothing was charged")
	}
	assert.Empty(t, sent, "no check waited for Redis")
	require.Error(t, store.Servers()[0].Down)

	node.Freeze(t, false)
	require.Eventually(t, func() bool { return store.Servers()[0].Down == nil }, time.Minute, time.Millisecond)
	c.awaitAnswer()
}
