package bench

import (
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// trial is the result of one timed run of a workload against a server.
type trial struct {
	decisions int
	elapsed   time.Duration
	latencies []time.Duration // sorted
	// redis is the work that the server's Redis nodes did during the trial.
	redis redisWork
	cpu   cpuTimes
	// foldLag is the longest that usage waited to be folded. Only [usageWriters] measure it.
	foldLag time.Duration
}

func (t trial) rate() float64 { return float64(t.decisions) / t.elapsed.Seconds() }

// redisTime is Redis's CPU time for each decision, in microseconds.
func (t trial) redisTime() float64 { return t.redis.seconds * 1e6 / float64(t.decisions) }

// serverTime is the server's CPU time for each decision, in microseconds.
func (t trial) serverTime() float64 { return t.cpu.server * 1e6 / float64(t.decisions) }

func (t trial) redisCallsPerCheck() float64 { return t.redis.calls / float64(t.decisions) }

func (t trial) checksPerRedisCall() float64 { return float64(t.decisions) / t.redis.calls }

// percentile returns a function that reads a trial's latency at that percentile, in microseconds.
func percentile(share float64) func(trial) float64 {
	return func(t trial) float64 { return t.latencies[int(share/100*float64(len(t.latencies)-1))].Seconds() * 1e6 }
}

// generate sends the workload to an address, with at most one request in flight on each connection.
func (w workload) generate(b *testing.B, address string) trial {
	b.Helper()
	return w.start(b, address)()
}

// start is like generate, but returns at once, with a function that waits for the result.
func (w workload) start(b *testing.B, address string) (wait func() trial) {
	b.Helper()
	conns := make([]net.Conn, w.connections)
	for n := range conns {
		conns[n] = dial(b, address, scaled(w.length))
	}
	var clients errgroup.Group
	latencies, start := make([][]time.Duration, len(conns)), time.Now()
	for n, conn := range conns {
		clients.Go(func() (err error) {
			defer conn.Close()
			latencies[n], err = w.send(conn, n, start)
			return err
		})
	}
	return func() trial {
		require.NoError(b, clients.Wait())
		t := trial{elapsed: time.Since(start), latencies: slices.Concat(latencies...)}
		t.decisions = len(t.latencies) * w.decisions
		slices.Sort(t.latencies)
		return t
	}
}

// dial returns a connection that times out if it is used for far longer than expected.
func dial(b *testing.B, address string, expected time.Duration) net.Conn {
	b.Helper()
	conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", address)
	require.NoError(b, err)
	require.NoError(b, conn.SetDeadline(time.Now().Add(expected+launch.HangTimeout)))
	return conn
}

// send runs the n-th client. Latency is measured from when a request was due, so a server that
// stalls cannot hide the requests that it delayed.
func (w workload) send(conn net.Conn, n int, start time.Time) (latencies []time.Duration, _ error) {
	buffer := make([]byte, 4096*w.decisions)
	for {
		due := time.Since(start)
		if w.rate > 0 {
			due = time.Duration(float64(n+len(latencies)*w.connections) / w.rate * float64(time.Second))
		}
		if due >= scaled(w.length) {
			return latencies, nil
		}
		time.Sleep(due - time.Since(start))
		if _, err := conn.Write(w.requests[rand.IntN(len(w.requests))]); err != nil {
			return nil, err
		}
		if err := readResponse(conn, buffer, w.status, w.decisions); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(start)-due)
		if w.onResponse != nil {
			w.onResponse()
		}
	}
}
