package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// BenchmarkInProcess sets one rule on the in-memory store beside x/time/rate,
// which is one bucket and looks up no subject.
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
	played := alternate(b, entry{player: call(ours)}, entry{player: call(rate.NewLimiter(limit, limit).Allow)})
	showRatio("ns a call, over x/time/rate's", played[0], played[1], func(t turn) float64 { return 1e9 / t.rate() }, atMost(3))
	show("allocations a call", testing.AllocsPerRun(1000, func() { ours() }), atMost(0))
}

// call is a player that needs no server.
type call func() (allowed bool)

func (c call) play(b *testing.B, _ work) turn {
	b.Helper()
	const calls = 3_000_000
	start := time.Now()
	for range calls {
		if !c() {
			b.Fatal("a call was refused")
		}
	}
	return turn{decisions: calls, elapsed: time.Since(start)}
}
