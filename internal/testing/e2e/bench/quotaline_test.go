package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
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
	binary, err := launch.Build(b.Context())
	require.NoError(b, err)
	return serve(b, binary, rules, redisURL, redis, "--check-listen", "127.0.0.1:0")
}

// startRelease starts the latest release with its default settings.
func startRelease(b *testing.B, rules string) *quotaline {
	b.Helper()
	root, err := launch.Root(b.Context())
	require.NoError(b, err)
	folder, err := launch.Releases[len(launch.Releases)-1].Build(b.Context(), root)
	require.NoError(b, err)
	redis := testenv.StartNode(b, nil)
	return serve(b, filepath.Join(folder, "bin", "quotaline"), rules, "redis://"+redis.Address, []*testenv.Node{redis})
}

func serve(b *testing.B, binary, rules, redisURL string, redis []*testenv.Node, flags ...string) *quotaline {
	b.Helper()
	postgres := testenv.StartPostgres(b)
	s := start(b, binary, append([]string{
		"serve", "--listen", "127.0.0.1:0", "--admin-token", token,
		"--database-url", postgres.URL, "--redis-url", redisURL, "--config", harness.WriteTempFile(b, config(rules)),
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
	harness.WaitFor(b, "the usage to be stored", q.decided, func() int64 { return q.stored(b) })
	testenv.Execute(b, q.database, "VACUUM ANALYZE usage_minutes, usage_hours, usage_days, billing_totals", "CHECKPOINT")
	return t
}

func (q *quotaline) stored(b *testing.B) int64 {
	b.Helper()
	return testenv.Query[int64](b, q.database, "SELECT coalesce(sum(allowed + refused), 0)::bigint FROM billing_totals")[0]
}

func (q *quotaline) get(b *testing.B, path string) []byte {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+q.mainAddress+path, nil)
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, response.StatusCode, "%s", body)
	return body
}

func (q *quotaline) metric(b *testing.B, name string) float64 {
	b.Helper()
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(q.get(b, "/metrics"))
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
