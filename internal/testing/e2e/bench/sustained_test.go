package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// BenchmarkSoak runs at full speed for ten minutes.
func BenchmarkSoak(b *testing.B) {
	startQuotaline(b, rules(10)).monitor(b, allKeys(10*time.Minute))
}

// BenchmarkEndpoints runs every key on every endpoint at full speed for five minutes.
func BenchmarkEndpoints(b *testing.B) {
	q := startQuotaline(b, rules(10))
	all := q.monitor(b, allEndpoints(5*time.Minute))
	printFigure("seconds that history is late, at worst", all.max(sample.secondsLate), atMost(15))
	printFigure("lateness, second half over first", all.growth(sample.secondsLate), atMost(1.2))
	printFigure("rows that wait, second half over first", all.growth(sample.waitingRows), atMost(1.2))
	printFigure("resident memory, second half over first", all.growth(sample.residentMB), noGoal)

	require.ElementsMatch(b, endpoints, testenv.Query[string](b, q.database, "SELECT DISTINCT endpoint FROM usage_details_with_recent"))
	q.requireDetails(b, q.decided)
}

// allEndpoints returns a workload in which each key calls every endpoint.
func allEndpoints(length time.Duration) workload {
	w := workload{decisions: 1, status: allowed, connections: connections, length: length}
	for key := range activeKeys {
		for _, endpoint := range endpoints {
			w.requests = append(w.requests, forwardedRequest(keyHeader(key), endpoint, clientOf(key)))
		}
	}
	return w
}

// requireDetails fails unless the keys' hours and days each have that many checks with an endpoint.
func (q *quotaline) requireDetails(b *testing.B, checks int64) {
	b.Helper()
	require.Equal(b, []int64{checks, checks}, testenv.Query[int64](b, q.database,
		"SELECT sum(requests)::bigint FROM usage_details_with_recent WHERE key_id <> 0 AND endpoint <> '' GROUP BY grain"), "checks in the breakdowns")
}
