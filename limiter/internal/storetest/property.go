package storetest

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// Every store sees the same timelines, unless -rapid.seed and -rapid.checks ask
// for others.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// timeline runs random checks against a store and against one model per rule.
type timeline struct {
	ctx     context.Context
	clock   *testenv.Clock
	limiter *limiter.Limiter
	request limiter.Request
	models  []*model
	// lastWait is the latest RetryAfter. Errors are likeliest at the moments around it.
	lastWait time.Duration
	// allowed are the checks that were charged, to repeat, settle or extend.
	allowed []*allowedCheck
}

func agreesWithModel(t *testing.T, store limiter.Store) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		tl := &timeline{ctx: ctx, clock: testenv.NewClock("2027-01-31T23:59:58Z")}
		tl.limiter = limiter.New(store, limiter.WithClock(tl.clock.Now))
		rules := rapid.SliceOfN(rapid.Custom(drawRule), 1, 4).Draw(t, "rules")
		for i := range rules {
			rules[i].Name = fmt.Sprint("rule", i)
			if rules[i].Algorithm != limiter.Concurrency {
				rules[i].Counts = rules[i].Name
				if i == 0 && rapid.Bool().Draw(t, "counts cost") {
					rules[i].Counts = limiter.CountsCost
				}
			}
			tl.models = append(tl.models, &model{rule: rules[i]})
		}
		plan, err := limiter.NewPlan("plan", rules, limiter.Cost{Route: freeRoute})
		require.NoError(t, err)
		tl.request = limiter.Request{Plan: plan, Subject: limiter.Subject{Account: rand.Text(), Key: "key"}}

		t.Repeat(map[string]func(*rapid.T){
			"check": tl.check, "check again": tl.check, "check once more": tl.check, "wait": tl.wait, "": tl.compareState,
			"settle": tl.settle, "extend": tl.extend, "repeat": tl.repeat,
		})
	})
}

func drawRule(t *rapid.T) limiter.Rule {
	rule := limiter.Rule{
		Algorithm: rapid.SampledFrom(append(slices.Clip(rateAlgorithms), limiter.Concurrency)).Draw(t, "algorithm"),
		Per:       rapid.SampledFrom([]limiter.Per{limiter.PerKey, limiter.PerAccount}).Draw(t, "per"),
		Limit:     rapid.OneOf(rapid.Int64Range(1, 12), rapid.Int64Range(1e11, 1e12)).Draw(t, "limit"),
		Window: time.Millisecond * time.Duration(rapid.OneOf(
			rapid.Int64Range(1, 20), rapid.Int64Range(1, 60_000), rapid.Int64Range(1e10, limiter.MaxWindow.Milliseconds()),
		).Draw(t, "window")),
	}
	switch rule.Algorithm {
	case limiter.FixedWindow:
		rule.Period = rapid.SampledFrom([]limiter.Period{"", limiter.Day, limiter.Month}).Draw(t, "period")
		if rule.Period != "" {
			rule.Window = 0
		}
	case limiter.SlidingLog:
		rule.Limit = min(rule.Limit, limiter.MaxLogLimit)
	case limiter.TokenBucket:
		rule.Burst = rapid.Int64Range(0, min(3*rule.Limit, limiter.MaxAmount)).Draw(t, "burst")
	case limiter.LeakyBucket:
		longest := min(2*rule.Window, limiter.MaxDelay).Milliseconds()
		rule.MaxDelay = time.Millisecond * time.Duration(rapid.Int64Range(0, longest).Draw(t, "max delay"))
	case limiter.Concurrency:
		rule.Window = 0
	case limiter.SlidingWindow:
	}
	return rule
}

func drawAmount(t *rapid.T, m *model) int64 {
	if m.rule.Algorithm == limiter.Concurrency {
		return 1
	}
	return rapid.OneOf(
		rapid.Just[int64](1), rapid.Int64Range(m.size()/4, m.size()/2), rapid.Int64Range(0, min(m.size()+1, limiter.MaxAmount)),
	).Draw(t, "amount")
}

func (tl *timeline) now() int64 { return tl.clock.Now().UnixMilli() }

func (tl *timeline) wait(t *rapid.T) {
	window := max(rapid.SampledFrom(tl.models).Draw(t, "rule").window(), 1)
	wait := tl.lastWait.Milliseconds()
	tl.clock.Advance(time.Millisecond * time.Duration(rapid.OneOf(
		rapid.Int64Range(max(wait-1, 0), wait), rapid.Int64Range(0, window), rapid.Int64Range(window/3, window),
	).Draw(t, "milliseconds")))
}

func (tl *timeline) check(t *rapid.T) {
	request, now := tl.request, tl.now()
	request.Peek = rapid.IntRange(0, 9).Draw(t, "peek") == 9
	request.Reserve, request.TTL = rapid.Bool().Draw(t, "reserve"), drawTTL(t)
	if rapid.IntRange(0, 2).Draw(t, "idempotent") == 2 {
		request.IdempotencyKey = rand.Text()
	}
	request.Units = map[string]int64{}
	for _, m := range tl.models {
		request.Units[m.rule.Name] = drawAmount(t, m)
	}
	// Only the first rule may count cost.
	if rapid.IntRange(0, 3).Draw(t, "free") == 3 {
		request.Route = freeRoute
	} else {
		request.Cost = new(request.Units[tl.models[0].rule.Name])
	}
	allowedAt := func(at int64) bool {
		passes := true
		for _, m := range tl.models {
			passes = passes && m.allows(at, request)
		}
		return passes
	}

	decision, err := tl.limiter.Check(tl.ctx, request)
	require.NoError(t, err)
	require.NoError(t, decision.Failure)
	require.Equal(t, allowedAt(now), decision.Allowed)

	var delay time.Duration
	oversized, waitsForSlot := false, false
	for i, m := range tl.models {
		require.Equal(t, !m.allows(now, request), decision.Rules[i].Refuses, m.rule.Name)
		if !m.isFree(request) {
			delay = max(delay, m.delay(now))
		}
		oversized = oversized || m.amount(request) > m.size()
		waitsForSlot = waitsForSlot || (decision.Rules[i].Refuses && m.rule.Algorithm == limiter.Concurrency)
	}
	require.Equal(t, oversized, decision.Reason == limiter.CostExceedsLimit)

	switch {
	case decision.Allowed:
		require.Equal(t, delay, decision.Delay)
		if !request.Peek {
			tl.charge(t, request, decision)
		}
		tl.compare(t, decision.Rules)
	case !oversized && !waitsForSlot:
		tl.lastWait = decision.RetryAfter
		retryAt := now + decision.RetryAfter.Milliseconds()
		require.True(t, allowedAt(retryAt), "RetryAfter %v is early", decision.RetryAfter)
		require.False(t, allowedAt(retryAt-1), "RetryAfter %v is late", decision.RetryAfter)
	}
}

func (tl *timeline) compareState(t *rapid.T) {
	standings, err := tl.limiter.Standings(tl.ctx, tl.request)
	require.NoError(t, err)
	tl.compare(t, standings)
}

func (tl *timeline) compare(t *rapid.T, standings []limiter.Standing) {
	now := tl.now()
	for i, m := range tl.models {
		standing := standings[i]
		require.Equal(t, m.size(), standing.Limit, m.rule.Name)
		require.Equal(t, m.used(now), standing.Used, m.rule.Name)
		require.Equal(t, m.remaining(now), standing.Remaining, m.rule.Name)
		if m.rule.Algorithm == limiter.Concurrency {
			continue // Slots have no reset time.
		}

		resetAt := now + standing.ResetAfter.Milliseconds()
		require.True(t, m.isReset(now, resetAt), "%s resets early", m.rule.Name)
		if standing.ResetAfter > standing.RetryAfter {
			require.False(t, m.isReset(now, resetAt-1), "%s resets late", m.rule.Name)
		}
	}
}
