package testenv

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Cluster is a Redis Cluster of three shards, which hold equal, consecutive ranges of slots.
type Cluster struct {
	URL string
	// Replicas, if there are any, are in the order of their primaries.
	Primaries, Replicas []*Node
}

// StartCluster starts a cluster that never fails over. See [StartNode] for the certificate.
func StartCluster(tb testing.TB, certificate *Certificate) *Cluster {
	tb.Helper()
	return startCluster(tb, certificate, 3, "cluster-node-timeout 60000")
}

// StartReplicatedCluster starts a cluster that replaces a primary after a second.
func StartReplicatedCluster(tb testing.TB) *Cluster {
	tb.Helper()
	return startCluster(tb, nil, 6, "cluster-node-timeout 1000")
}

func startCluster(tb testing.TB, certificate *Certificate, size int, timeout string) *Cluster {
	tb.Helper()
	const shards, slots = 3, 16384
	ctx, nodes := tb.Context(), make([]*Node, size)
	for i := range nodes {
		bus := FreePort(tb)
		nodes[i] = StartNode(tb, certificate, "cluster-enabled yes", "cluster-port "+bus, "cluster-require-full-coverage no", timeout)
		require.NoError(tb, nodes[i].Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		if i < shards {
			require.NoError(tb, nodes[i].Client.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", i*slots/shards, (i+1)*slots/shards-1).Err())
		}
		host, port, _ := net.SplitHostPort(nodes[i].Address)
		for _, earlier := range nodes[:i] {
			require.NoError(tb, earlier.Client.Do(ctx, "CLUSTER", "MEET", host, port, bus).Err())
		}
	}
	c := &Cluster{URL: "redis+cluster://" + nodes[0].Address + "?addr=" + nodes[1].Address, Primaries: nodes[:shards], Replicas: nodes[shards:]}
	if certificate != nil {
		c.URL = fmt.Sprintf("rediss+cluster://%s:%s@%s?addr=%s", RedisUser, RedisPassword, nodes[0].Address, nodes[1].Address)
	}
	for i, replica := range c.Replicas {
		await(tb, "the replica knows its primary", func() bool { return replica.Client.ClusterReplicate(ctx, nodes[i].id(tb)).Err() == nil })
	}
	for _, replica := range c.Replicas {
		replica.awaitLink(tb)
	}
	await(tb, "the cluster agrees", func() bool {
		return !slices.ContainsFunc(nodes, func(n *Node) bool {
			state := n.Client.ClusterInfo(ctx).Val()
			return !strings.Contains(state, "cluster_state:ok") || !strings.Contains(state, "cluster_slots_ok:16384") ||
				strings.Count(n.Client.ClusterNodes(ctx).Val(), "slave") != len(c.Replicas)
		})
	})
	return c
}

func (n *Node) id(tb testing.TB) string {
	return n.Client.ClusterMyID(tb.Context()).Val()
}

// Announce makes the primaries redirect clients to a host name instead of their IP address.
func (c *Cluster) Announce(tb testing.TB, host string) {
	tb.Helper()
	ctx := tb.Context()
	for _, n := range c.Primaries {
		require.NoError(tb, n.Client.Do(ctx, "CONFIG", "SET", "cluster-announce-hostname", host, "cluster-preferred-endpoint-type", "hostname").Err())
	}
	await(tb, "the primaries know each other's names", func() bool {
		return !slices.ContainsFunc(c.Primaries, func(n *Node) bool {
			return strings.Count(n.Client.ClusterNodes(ctx).Val(), ","+host) != len(c.Primaries)
		})
	})
}

// Owner returns the primary that a slot had at the start.
func (c *Cluster) Owner(slot int64) *Node {
	return c.Primaries[(slot*3+2)/16384]
}

// MoveSlot moves a slot key by key, as redis-cli does, and calls between after each step.
func (c *Cluster) MoveSlot(tb testing.TB, slot int64, from, to *Node, between func()) {
	tb.Helper()
	ctx := tb.Context()
	host, port, _ := net.SplitHostPort(to.Address)
	require.NoError(tb, to.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "IMPORTING", from.id(tb)).Err())
	require.NoError(tb, from.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "MIGRATING", to.id(tb)).Err())
	for {
		between()
		keys := from.Client.ClusterGetKeysInSlot(ctx, int(slot), 1).Val()
		if len(keys) == 0 {
			break
		}
		require.NoError(tb, from.Client.Do(ctx, "MIGRATE", host, port, keys[0], 0, 60_000).Err())
	}
	for _, n := range append([]*Node{to, from}, c.Primaries...) {
		require.NoError(tb, n.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "NODE", to.id(tb)).Err())
	}
	between()
}
