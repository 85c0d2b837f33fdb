package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// BenchmarkInProcess compares one rule on the in-memory store with x/time/rate, which is a single
// bucket and looks up no subject.
func BenchmarkInProcess(b *testing.B) {
	const limit = 1_000_000_000
	plan, err := limiter.NewPlan("bench", []limiter.Rule{{Name: "second", Limit: limit, Window: time.Second}})
	require.NoError(b, err)
	var (
		ctx, l   = b.Context(), limiter.New(memstore.New())
		request  = limiter.Request{Plan: plan, Subject: limiter.Subject{Key: "12345"}}
		decision limiter.Decision
	)
	ours := func() bool { return l.CheckInto(ctx, &request, &decision) == nil && decision.Allowed }
	results := alternate(b, entry{runner: inProcess(ours)}, entry{runner: inProcess(rate.NewLimiter(limit, limit).Allow)})
	printRatio("ns a call, over x/time/rate's", results[0], results[1], func(t trial) float64 { return 1e9 / t.rate() }, atMost(3))
	printFigure("allocations a call", testing.AllocsPerRun(1000, func() { ours() }), atMost(0))
}

// inProcess is a runner that calls a function instead of a server.
type inProcess func() (allowed bool)

func (c inProcess) run(b *testing.B, _ workload) trial {
	b.Helper()
	const calls = 3_000_000
	start := time.Now()
	for range calls {
		if !c() {
			b.Fatal("a call was refused")
		}
	}
	return trial{decisions: calls, elapsed: time.Since(start)}
}
