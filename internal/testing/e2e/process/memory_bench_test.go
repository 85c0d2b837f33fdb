package process_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const (
	maxFileBytes = 64 << 20
	benchPlan    = "plans: [{name: p, rules: [{name: monthly, limit: 1000, window: month}]}]\n"
	// typicalAccount takes 130 bytes, and resembles the accounts that docs/guides/moving-in.md imports.
	typicalAccount = "- {name: customer-#, display_name: Customer #, plan: p, keys: [{name: main, secret: the-secret-of-customer-number-#}]}\n"
	jsonAccount    = `{"name":"customer-#","plan":"p","keys":[{"name":"main","secret":"the-secret-of-customer-number-#"}]},`
)

// largest returns a generator of a head, as many numbered items as fit in the largest file, and a
// tail.
func largest(head, item, tail string) func() string {
	return func() string {
		var out strings.Builder
		out.WriteString(head)
		for n := 0; ; n++ {
			next := strings.ReplaceAll(item, "#", strconv.Itoa(n))
			if out.Len()+len(next)+len(tail) > maxFileBytes {
				return out.String() + tail
			}
			out.WriteString(next)
		}
	}
}

// BenchmarkValidInput reports a new server's peak memory under the cap, for the largest
// input of each kind.
func BenchmarkValidInput(b *testing.B) {
	accounts := benchPlan + "accounts:\n" + numbered(100_000, typicalAccount)
	counters := `{"counters": [` + strings.TrimSuffix(numbered(100_000, `{"account": "customer-#", "rule": "monthly", "used": 7},`), ",") + "]}"
	for _, c := range []struct {
		name, config, route string
		body                func() string
	}{
		{"100k accounts", "", applyRoute, fixed(accounts)},
		{"100k counters", accounts, countersRoute, fixed(counters)},
		{"accounts", "", applyRoute, largest(benchPlan+"accounts:\n", typicalAccount, "")},
		{"JSON", benchPlan, applyRoute, largest(`{"accounts":[`, jsonAccount, `{"name":"last","plan":"p"}]}`)},
		{"keys", "", applyRoute, largest(benchPlan+"accounts:\n- name: a\n  plan: p\n  keys:\n", "  - {name: key-#, secret: the-secret-of-key-number-#}\n", "")},
	} {
		b.Run(c.name, func(b *testing.B) {
			stores := harness.NewStores(b)
			if c.config != "" {
				earlier := stores.Serve().Start(b)
				status, answer, err := send(b, earlier, applyRoute, c.config)
				require.NoError(b, err)
				require.Equal(b, http.StatusOK, status, "%.1000s", answer)
				require.NoError(b, earlier.Stop())
			}
			measure(b, stores.Serve().WithMemoryLimit(b, memoryLimitBytes).Start(b), c.route, c.body(), http.StatusOK)
		})
	}
}

// BenchmarkHostileInput reports how long each refusal takes, and at what peak of memory.
func BenchmarkHostileInput(b *testing.B) {
	stores := harness.NewStores(b)
	for _, input := range hostileInputs {
		b.Run(input.name, func(b *testing.B) {
			measure(b, stores.Serve().WithMemoryLimit(b, memoryLimitBytes).Start(b), input.route, input.body(), input.status)
		})
	}
}

func measure(b *testing.B, server *harness.Instance, route, body string, wantStatus int) {
	b.Helper()
	start := time.Now()
	status, answer, err := send(b, server, route, body)
	require.NoError(b, err)
	require.Equal(b, wantStatus, status, "%.1000s", answer)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(float64(len(body))/1e6, "MB-sent")
	b.ReportMetric(float64(server.PeakMemory(b))/1e6, "MB-at-peak")
}
