package simulate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
	"github.com/quotaline/quotaline/limiter"
)

// The limiter itself is the judge: it refuses nothing at the limit that a
// subject is said to need, and something at one less.
func TestTheLimitThatASubjectNeedsIsTheSmallest(t *testing.T) {
	for _, rule := range []string{
		"window: day", "window: 1s, algorithm: fixed_window", "window: 1s", "window: 1s, algorithm: sliding_log",
		"window: 1s, algorithm: token_bucket", "window: 1s, algorithm: token_bucket, burst: 12",
		"window: 1s, algorithm: leaky_bucket, max_delay: 300ms", "window: 1s, algorithm: leaky_bucket, max_delay: 3s",
	} {
		t.Run(rule, func(t *testing.T) {
			plan := planOf(t, "costs: [{route: /free, cost: 0}], rules: [{name: r, limit: 1, "+rule+"}]")
			rapid.Check(t, func(t *rapid.T) {
				log, now := []byte("time,subject,cost,path\n"), int64(noon+12*60*60-5)*1000
				for i := range rapid.IntRange(1, 60).Draw(t, "requests") {
					now += rapid.OneOf(rapid.Int64Range(0, 400), rapid.SampledFrom([]int64{0, 500, 1000, 2500})).Draw(t, "gap")
					priced := rapid.SampledFrom([]string{",/free", "0,/", "1,/", "2,/", "3,/", "4,/", "5,/"}).Draw(t, "cost and path")
					// The passers-by make the replay drop idle gauges.
					log = fmt.Appendf(log, "%d,a,%s\n%[1]d,passer%[3]d,0,/\n", now, priced, i)
				}
				figuresAt := func(limit int64) simulate.Figures {
					plan.Rules[0].Limit = limit
					for _, subject := range run(t, plan, string(log), accesslog.Options{}).Subjects {
						if subject.Name == "a" {
							return subject.Rules[0]
						}
					}
					return simulate.Figures{}
				}
				needs := figuresAt(1).Needs
				if needs == simulate.NoLimit {
					require.Positive(t, figuresAt(limiter.MaxAmount).Refused)
					return
				}
				require.Zero(t, figuresAt(needs).Refused)
				require.Positive(t, figuresAt(needs-1).Refused)
			})
		})
	}
}
