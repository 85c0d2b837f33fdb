package bench

import (
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func BenchmarkCluster(b *testing.B) {
	ourCluster, itsCluster, w := testenv.StartCluster(b, nil), testenv.StartCluster(b, nil), allKeys(longTrial)
	q := startQuotalineOn(b, rules(1), ourCluster.URL, ourCluster.Primaries...)
	release := startReleaseOn(b, rules(1), itsCluster.URL, itsCluster.Primaries...)
	results := alternate(b, entry{q, w}, entry{startQuotaline(b, rules(1)), w}, entry{release, w}, entry{startRelease(b, rules(1)), w})
	printRatio("µs of Redis CPU a check, over one server's", results[0], results[1], trial.redisTime, atMost(2.6))
	printRatio("the release's, over its own on one server", results[2], results[3], trial.redisTime, noGoal)
	printRatio("checks a second, over one server's", results[0], results[1], trial.rate, noGoal)
	printFigure("checks a script call", results[0].median(trial.checksPerRedisCall), noGoal)
	q.profile(b, w)
}

func BenchmarkRedisAMillisecondAway(b *testing.B) {
	redis := testenv.StartNode(b, nil)
	far := startQuotalineOn(b, rules(1), "redis://"+startDelayProxy(b, redis.Address, time.Millisecond), redis)
	near := startQuotaline(b, rules(1))
	// Each connection waits for its response, so a run with few connections measures latency, not
	// capacity.
	for _, count := range []int{connections, 8 * connections} {
		w := allKeys(longTrial)
		w.connections = count
		results := alternate(b, entry{near, w}, entry{far, w})
		printRatio(fmt.Sprintf("checks a second on %d connections, over near", count), results[1], results[0], trial.rate, noGoal)
	}
}

// startDelayProxy returns the address of a proxy that forwards data to target after a delay. Like a
// long network link, it has many requests in transit at once.
func startDelayProxy(b *testing.B, target string, by time.Duration) string {
	b.Helper()
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := new(net.Dialer).DialContext(b.Context(), "tcp", target); err == nil {
				go copyDelayed(server, client, by)
				go func() { _, _ = io.Copy(client, server) }()
			}
		}
	}()
	return listener.Addr().String()
}

func copyDelayed(to io.WriteCloser, from io.Reader, by time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	wire := make(chan packet, 1024)
	go func() {
		defer close(wire)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			wire <- packet{time.Now().Add(by), append([]byte(nil), buffer[:n]...)}
		}
	}()
	defer to.Close()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the benchmark notices a lost request
	}
}
