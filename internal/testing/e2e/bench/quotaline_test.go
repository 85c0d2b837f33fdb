package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// quotaline is an instance with a Postgres of its own, which syncs to disk.
type quotaline struct {
	*server
	database string
	decided  int64
}

func startQuotaline(b *testing.B, rules string) *quotaline {
	b.Helper()
	redis := testenv.StartNode(b, nil)
	return startQuotalineOn(b, rules, "redis://"+redis.Address, redis)
}

func startQuotalineOn(b *testing.B, rules, redisURL string, redis ...*testenv.Node) *quotaline {
	b.Helper()
	return serveThisBuild(b, config(rules, activeKeys), redisURL, redis)
}

func serveThisBuild(b *testing.B, config, redisURL string, redis []*testenv.Node, flags ...string) *quotaline {
	b.Helper()
	binary, err := launch.Build(b.Context())
	require.NoError(b, err)
	return serve(b, binary, config, redisURL, redis, append(flags, "--check-listen", "127.0.0.1:0")...)
}

// startRelease starts the latest release with its default settings.
func startRelease(b *testing.B, rules string) *quotaline {
	b.Helper()
	redis := testenv.StartNode(b, nil)
	return startReleaseOn(b, rules, "redis://"+redis.Address, redis)
}

func startReleaseOn(b *testing.B, rules, redisURL string, redis ...*testenv.Node) *quotaline {
	b.Helper()
	return serve(b, filepath.Join(releaseFolder(b), "bin", "quotaline"), config(rules, activeKeys), redisURL, redis)
}

var latestRelease = launch.Releases[len(launch.Releases)-1]

// releaseFolder returns the folder with the latest release's source and binary.
func releaseFolder(b *testing.B) string {
	b.Helper()
	folder, err := latestRelease.Build(b.Context(), rootFolder(b))
	require.NoError(b, err)
	return folder
}

func rootFolder(b *testing.B) string {
	b.Helper()
	root, err := launch.Root(b.Context())
	require.NoError(b, err)
	return root
}

func serve(b *testing.B, binary, config, redisURL string, redis []*testenv.Node, flags ...string) *quotaline {
	b.Helper()
	postgres := testenv.StartPostgres(b)
	s := start(b, binary, append([]string{
		"serve", "--listen", "127.0.0.1:0", "--admin-token", token, "--trusted-proxies", "127.0.0.1",
		"--database-url", postgres.URL, "--redis-url", redisURL, "--config", harness.WriteTempFile(b, config),
	}, flags...)...)
	s.redis = redis
	return &quotaline{server: s, database: postgres.URL}
}

// run returns only once Postgres has stored every decision and is idle. Work that spilled into a
// baseline's trial would make the ratios look better than they are.
func (q *quotaline) run(b *testing.B, w workload) trial {
	b.Helper()
	t := q.server.run(b, w)
	if w.status != unknown {
		q.decided += int64(t.decisions)
	}
	q.waitUntilStored(b)
	q.vacuum(b)
	return t
}

// waitUntilStored waits for the billing totals, which change in one transaction with the rest of the history.
func (q *quotaline) waitUntilStored(b *testing.B) {
	b.Helper()
	harness.WaitFor(b, "the usage to be stored", q.decided, func() int64 { return q.stored(b) })
}

// vacuum does now what Postgres would do in the background. It looks the tables up, because the release has fewer.
func (q *quotaline) vacuum(b *testing.B) {
	b.Helper()
	tables := testenv.Query[string](b, q.database, "SELECT tablename::text FROM pg_tables WHERE tablename ~ '^(usage|billing)_'")
	testenv.Execute(b, q.database, "VACUUM ANALYZE "+strings.Join(tables, ", "), "CHECKPOINT")
}

func (q *quotaline) stored(b *testing.B) int64 {
	b.Helper()
	return q.queryInt(b, "SELECT sum(allowed + refused) FROM billing_totals")
}

// queryInt runs a query that selects one number, and returns 0 for NULL.
func (q *quotaline) queryInt(b *testing.B, query string) int64 {
	b.Helper()
	return testenv.Query[int64](b, q.database, "SELECT coalesce(("+query+"), 0)::bigint")[0]
}

func (q *quotaline) get(b *testing.B, path string) []byte {
	b.Helper()
	return q.call(b, http.MethodGet, path, "")
}

// call sends a request to the main port, requires it to succeed, and returns the body.
func (q *quotaline) call(b *testing.B, method, path, content string) []byte {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), method, "http://"+q.mainAddress+path, strings.NewReader(content))
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	require.Less(b, response.StatusCode, http.StatusMultipleChoices, "%s", body)
	return body
}

// metrics is a response of /metrics.
type metrics []byte

func (m metrics) value(b *testing.B, name string) float64 {
	b.Helper()
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(m)
	require.NotNil(b, line, name)
	value, err := strconv.ParseFloat(string(line[1]), 64)
	require.NoError(b, err)
	return value
}

// profile writes the CPU profile of one more trial, if the -profile flag is set.
func (q *quotaline) profile(b *testing.B, w workload) {
	b.Helper()
	if *profile == "" {
		return
	}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	fetching.Go(func() {
		recorded := q.get(b, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", scaled(w.length).Seconds()))
		assert.NoError(b, os.WriteFile(*profile, recorded, 0o600))
	})
	q.run(b, w)
}
