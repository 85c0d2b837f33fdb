package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

func TestWaitsAreWrittenInWords(t *testing.T) {
	for duration, want := range map[string]string{
		"0s":         "0 seconds",
		"1ms":        "1 second",
		"41s":        "41 seconds",
		"59.5s":      "1 minute",
		"61s":        "1 minute 1 second",
		"59m59.1s":   "1 hour",
		"3h19m1s":    "3 hours 20 minutes",
		"23h59m30s":  "1 day",
		"25h1s":      "1 day 2 hours",
		"71h30m":     "3 days",
		"120h":       "5 days",
		"124h41m55s": "about 5 days",
	} {
		d, _ := time.ParseDuration(duration)
		assert.Equal(t, want, wire.FormatWait(d), duration)
	}
}

func TestARefusalAllocatesOnlyItsProblemDetailAndRules(t *testing.T) {
	decision := &limiter.Decision{
		Reason: limiter.QuotaExceeded, RetryAfter: 124*time.Hour + 41*time.Minute + 55*time.Second,
		Rules: []limiter.Standing{{Rule: &limiter.Rule{Name: "monthly"}, Limit: 10_000, Used: 10_000, Refuses: true}},
	}
	var answer wire.Answer
	allocations := testing.AllocsPerRun(100, func() {
		answer.Reset()
		answer.SetDecision(decision)
	})
	assert.Equal(t, "the rule 'monthly' has 0 of 10000 left; try again in about 5 days", answer.Detail)
	assert.LessOrEqual(t, allocations, 3.0)
}
