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
	cluster := testenv.StartCluster(b, nil)
	results := compareWithGin(b, startQuotalineOn(b, rules(1), cluster.URL, cluster.Primaries...), allKeys(longTrial), noGoal)
	printFigure("µs of Redis CPU a check", results.median(trial.redisTime), noGoal)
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
