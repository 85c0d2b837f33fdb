package testenv

import (
	"fmt"
	"net"
	"testing"
)

// Sentinel watches a primary and its replica.
type Sentinel struct {
	URL              string
	Primary, Replica *Node
	Watcher          *Node
}

// StartSentinel starts a primary, a replica and a Sentinel that fails over after the primary has been
// unresponsive for a second. See [StartNode] for the certificate.
func StartSentinel(tb testing.TB, certificate *Certificate) *Sentinel {
	tb.Helper()
	return startSentinel(tb, certificate, "sentinel down-after-milliseconds main 1000", "sentinel failover-timeout main 3000")
}

// StartManualSentinel is like [StartSentinel], but only [Sentinel.FailOver] fails over, so that a
// slow machine cannot cause a failover.
func StartManualSentinel(tb testing.TB) *Sentinel {
	tb.Helper()
	return startSentinel(tb, nil, "sentinel down-after-milliseconds main 600000", "sentinel failover-timeout main 600000")
}

// FailOver makes the Sentinel begin to promote the replica.
func (s *Sentinel) FailOver(tb testing.TB) {
	tb.Helper()
	await(tb, "the replica is eligible for promotion", func() bool {
		return s.Watcher.Client.Do(tb.Context(), "SENTINEL", "FAILOVER", "main").Err() == nil
	})
}

func startSentinel(tb testing.TB, certificate *Certificate, timeouts ...string) *Sentinel {
	tb.Helper()
	s := &Sentinel{Primary: StartNode(tb, certificate), Replica: StartNode(tb, certificate)}
	s.Replica.Follow(tb, s.Primary)
	host, port, _ := net.SplitHostPort(s.Primary.Address)
	settings := append([]string{"sentinel monitor main " + host + " " + port + " 1"}, timeouts...)
	if certificate != nil {
		settings = append(settings, "sentinel auth-pass main "+adminPassword)
	}
	watcher := newNode(tb, certificate, settings)
	watcher.flags = []string{"--sentinel"}
	watcher.Start(tb)
	s.Watcher = watcher
	await(tb, "the Sentinel knows the replica", func() bool {
		replicas, _ := watcher.Client.Do(tb.Context(), "SENTINEL", "REPLICAS", "main").Slice()
		return len(replicas) == 1
	})

	s.URL = "redis+sentinel://" + watcher.Address + "?master_name=main"
	if certificate != nil {
		s.URL = fmt.Sprintf("rediss+sentinel://:%s@%s?master_name=main&username=%s&password=%s", adminPassword, watcher.Address, RedisUser, RedisPassword)
	}
	return s
}
