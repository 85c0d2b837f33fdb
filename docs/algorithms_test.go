package docs_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

var redraw = flag.Bool("redraw", false, "rewrite "+picturePath)

const (
	picturePath = "images/algorithms.svg"
	window      = 10 * time.Second
	timeline    = 4 * window
)

var (
	compared = []limiter.Rule{
		{Algorithm: limiter.FixedWindow},
		{Algorithm: limiter.SlidingWindow},
		{Algorithm: limiter.SlidingLog},
		{Algorithm: limiter.TokenBucket},
		{Algorithm: limiter.LeakyBucket, MaxDelay: 5 * time.Second},
	}
	phases = []struct {
		start, gap time.Duration
		requests   int
	}{{8750 * time.Millisecond, 0, 15}, {11250 * time.Millisecond, 0, 15}, {21 * time.Second, 500 * time.Millisecond, 30}}
)

// outcome is the decision for a request. Its time is relative to the start of a window.
type outcome struct {
	phase       int
	sent, delay time.Duration
	allowed     bool
}

func replay(t *testing.T, rule limiter.Rule) (outcomes []outcome) {
	t.Helper()
	rule.Name, rule.Limit, rule.Window = "rule", 10, window
	plan, err := limiter.NewPlan("plan", []limiter.Rule{rule})
	require.NoError(t, err)
	var sent time.Duration
	limits := limiter.New(memstore.New(), limiter.WithClock(func() time.Time { return time.Unix(1_800_000_000, 0).Add(sent) }))
	for n, phase := range phases {
		for i := range phase.requests {
			sent = phase.start + time.Duration(i)*phase.gap
			decision, err := limits.Check(t.Context(), limiter.Request{Plan: plan, Subject: limiter.Subject{Key: "key"}})
			require.NoError(t, err)
			outcomes = append(outcomes, outcome{n, sent, decision.Delay, decision.Allowed})
		}
	}
	return outcomes
}

func TestThePictureAndTableOfAlgorithmsMatchTheLimiter(t *testing.T) {
	drawing := newPicture(len(compared))
	var table strings.Builder
	for row, rule := range compared {
		outcomes, allowed := replay(t, rule), make([]int, len(phases))
		drawing.row(row, string(rule.Algorithm), outcomes)
		for _, o := range outcomes {
			if o.allowed {
				allowed[o.phase]++
			}
		}
		fmt.Fprintf(&table, "| `%s` | %d | %d | %d |\n", rule.Algorithm, allowed[0], allowed[1], allowed[2])
	}
	svg := drawing.finish()
	if *redraw {
		require.NoError(t, os.WriteFile(picturePath, []byte(svg), 0o644))
	}
	assert.Equal(t, svg, read(t, picturePath), "run `go test ./docs -redraw`")
	assert.Contains(t, read(t, "reference/algorithms.md"), table.String())
}
