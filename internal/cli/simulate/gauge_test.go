package simulate_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// The real limiter must refuse nothing at the reported limit, and something at one less.
func TestTheLimitThatASubjectNeedsIsTheSmallest(t *testing.T) {
	for _, rule := range []string{
		"window: day", "window: 1s, algorithm: fixed_window", "window: 1s", "window: 1s, algorithm: sliding_log",
		"window: 1s, algorithm: token_bucket", "window: 1s, algorithm: token_bucket, burst: 12",
		"window: 1s, algorithm: leaky_bucket, max_delay: 300ms", "window: 1s, algorithm: leaky_bucket, max_delay: 3s",
		"window: 1s, by: model", "window: 1s, algorithm: token_bucket, by: model", "window: 1s, counts: spend",
	} {
		t.Run(rule, func(t *testing.T) {
			plan := planOf(t, "costs: [{route: /free, cost: 0}], prices: [{route: /free, each: 0}, {each: 3}], rules: [{name: r, limit: 1, "+rule+"}]")
			rapid.Check(t, func(t *rapid.T) {
				log := []byte("time,subject,cost,path,model\n")
				now := int64(noon+12*60*60-5) * 1000
				for i := range rapid.IntRange(1, 60).Draw(t, "requests") {
					now += rapid.OneOf(rapid.Int64Range(0, 400), rapid.SampledFrom([]int64{0, 500, 1000, 2500})).Draw(t, "gap")
					costAndPath := rapid.SampledFrom([]string{",/free", "0,/", "1,/", "2,/", "3,/", "4,/", "5,/"}).Draw(t, "cost and path")
					model := rapid.SampledFrom([]string{"", "large", "small"}).Draw(t, "model")
					// The one-time subjects make the replay drop idle gauges.
					log = fmt.Appendf(log, "%d,a,%s,%s\n%[1]d,other%[4]d,0,/\n", now, costAndPath, model, i)
				}
				log = fmt.Appendf(log, "%d,last,0,/,large\n", now)
				statsAt := func(limit int64) simulate.RuleStats {
					plan.Rules[0].Limit = limit
					for _, subject := range run(t, plan, string(log), accesslog.Options{LabelFields: map[string]string{"model": "model"}}).Subjects {
						if subject.Name == "a" {
							return subject.Rules[0]
						}
					}
					return simulate.RuleStats{}
				}
				minLimit := statsAt(1).MinLimit
				if minLimit == simulate.Unattainable {
					require.Positive(t, statsAt(limiter.MaxAmount).Refused)
					return
				}
				require.Zero(t, statsAt(minLimit).Refused)
				require.Positive(t, statsAt(minLimit-1).Refused)
			})
		})
	}
}

// The limiter applies a new field by itself, but the gauge would ignore it.
func TestEveryRuleFieldIsHandled(t *testing.T) {
	handled := strings.Fields("Name Limit Window Algorithm Burst MaxDelay Per Routes Counts Mode OnFailure Consistency When By Limits Included")
	for field := range reflect.TypeFor[model.Rule]().Fields() {
		assert.Contains(t, handled, field.Name, "if a log cannot show what the field needs, leave its rules out in reasonToLeaveOut; "+
			"if it changes what a limit allows, apply it in gauge.add and add a rule to the test above; then list it here")
	}
}
