package simulate_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
)

const benchPlan = `costs: [{route: POST /links, cost: 5}], rules: [
	{name: second, limit: 50, window: 1s, algorithm: token_bucket, burst: 150, counts: requests},
	{name: links, limit: 100, window: 1m, routes: [POST /links], counts: requests},
	{name: hour, limit: 2000, window: 1h, counts: requests},
	{name: monthly, limit: 10000, window: month}]`

const trafficLines = 500_000

// traffic writes 1,000 lines a second, each up to two seconds out of order, from
// 10,000 addresses of which a few are busy.
func traffic(line func(at time.Time, address string) string) []byte {
	var log bytes.Buffer
	random := rand.New(rand.NewPCG(1, 2))
	addresses := rand.NewZipf(random, 1.1, 10, 9999)
	for i := range trafficLines {
		n := addresses.Uint64()
		log.WriteString(line(time.UnixMilli(noon*1000+int64(i-random.IntN(2000))).UTC(), fmt.Sprintf("10.0.%d.%d", n/256, n%256)))
	}
	return log.Bytes()
}

// lineTemplate returns a function that copies the first line of a real server's log, with a new
// address and a new time. The time lies between the strings before and after.
func lineTemplate(b *testing.B, server, before, after string, format func(time.Time) string) func(time.Time, string) string {
	text, err := os.ReadFile("../accesslog/testdata/" + server + ".log")
	require.NoError(b, err)
	first, _, _ := strings.Cut(string(text), "\n")
	head, tail, _ := strings.Cut(first, before)
	_, tail, _ = strings.Cut(tail, after)
	return func(at time.Time, address string) string {
		return strings.ReplaceAll(head+before+format(at)+after+tail+"\n", "127.0.0.2", address)
	}
}

func BenchmarkReplay(b *testing.B) {
	nginx := lineTemplate(b, "nginx", "[", "]", func(t time.Time) string { return t.Format("02/Jan/2006:15:04:05 -0700") })
	caddy := lineTemplate(b, "caddy", `"ts":`, ",", func(t time.Time) string { return strconv.FormatFloat(float64(t.UnixMilli())/1000, 'f', 7, 64) })
	traefik := lineTemplate(b, "traefik", `"StartLocal":"`, `"`, func(t time.Time) string { return t.Format(time.RFC3339Nano) })
	row := func(at time.Time, address string) string {
		return at.Format(time.DateTime) + "," + address + ",POST /links\n"
	}
	for _, format := range []struct {
		name string
		log  func() []byte
	}{
		{"nginx", func() []byte { return traffic(nginx) }},
		{"nginx-gzip", func() []byte { return gzipped(traffic(nginx)) }},
		{"caddy", func() []byte { return traffic(caddy) }},
		{"traefik", func() []byte { return traffic(traefik) }},
		{"csv", func() []byte { return append([]byte("time,ip,route\n"), traffic(row)...) }},
	} {
		b.Run(format.name, func(b *testing.B) {
			plan, log := planOf(b, benchPlan), format.log()
			for b.Loop() {
				report, err := simulate.Run(b.Context(), plan, []accesslog.Log{{Reader: bytes.NewReader(log)}}, accesslog.Options{})
				require.NoError(b, err)
				require.EqualValues(b, trafficLines, report.Requests)
			}
			b.ReportMetric(float64(trafficLines*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}

func gzipped(text []byte) []byte {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return compressed.Bytes()
}

// heapAtEnd returns the live heap while a replay reads the last of its lines,
// which come 1,000 a second from each subject in turn.
func heapAtEnd(tb testing.TB, rules string, lines, subjects int) (megabytes float64) {
	tb.Helper()
	log, writer := io.Pipe()
	go func() {
		defer writer.Close()
		chunk := []byte("time,subject,route\n")
		for i := range lines {
			chunk = fmt.Appendf(chunk, "%d,user%d,POST /links\n", noon*1000+i, i%subjects)
			if i%1000 == 999 {
				_, _ = writer.Write(chunk)
				chunk = chunk[:0]
			}
		}
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		megabytes = float64(memory.HeapAlloc) / 1e6
	}()
	report, err := simulate.Run(tb.Context(), planOf(tb, rules), []accesslog.Log{{Reader: log}}, accesslog.Options{})
	require.NoError(tb, err)
	require.EqualValues(tb, lines, report.Requests)
	return megabytes
}

func BenchmarkMemory(b *testing.B) {
	const minutePlan = "rules: [{name: minute, limit: 100, window: 1m}]"
	for _, c := range []struct {
		name, plan      string
		lines, subjects int
	}{
		{"1M-lines-10k-active", benchPlan, 1_000_000, 10_000},
		{"10M-lines-10k-active", benchPlan, 10_000_000, 10_000},
		{"1M-lines-100k-active", benchPlan, 1_000_000, 100_000},
		{"1M-subjects-passing", minutePlan, 1_000_000, 1_000_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(heapAtEnd(b, c.plan, c.lines, c.subjects), "heap-MB")
			}
		})
	}
}
