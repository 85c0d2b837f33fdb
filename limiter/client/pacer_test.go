package client_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/client"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func requestWithRules(t *testing.T, rules ...limiter.Rule) limiter.Request {
	t.Helper()
	plan, err := limiter.NewPlan("plan", rules)
	require.NoError(t, err)
	return limiter.Request{Plan: plan}
}

func pacedBy(t *testing.T, rules ...limiter.Rule) client.Option {
	t.Helper()
	return client.WithPacing(limiter.New(memstore.New()), requestWithRules(t, rules...))
}

// limitedServer returns a server that enforces a rule and responds after the given latency.
func limitedServer(t *testing.T, rule limiter.Rule, latency time.Duration) *server {
	t.Helper()
	request := requestWithRules(t, rule)
	request.Account = "acme"
	limit := httplimit.Local(limiter.New(memstore.New()), func(*http.Request) limiter.Request { return request })
	// This avoids time.After(0), which crashes the race detector when several goroutines of a synctest
	// bubble call it at once.
	return newServer(limit.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(latency) })))
}

func getConcurrently(t *testing.T, transport http.RoundTripper, requests int) {
	t.Helper()
	var callers sync.WaitGroup
	for range requests {
		callers.Go(func() { assert.Equal(t, http.StatusOK, get(t, transport, "api.test")) })
	}
	callers.Wait()
}

func TestAPacedClientIsNeverRefused(t *testing.T) {
	for _, algorithm := range []limiter.Algorithm{
		limiter.FixedWindow, limiter.SlidingWindow, limiter.SlidingLog, limiter.TokenBucket, limiter.LeakyBucket,
	} {
		synctest.Test(t, func(t *testing.T) {
			rule := limiter.Rule{Name: "second", Limit: 50, Window: time.Second, Algorithm: algorithm}
			s := limitedServer(t, rule, 0)
			getConcurrently(t, client.NewTransport(s, pacedBy(t, rule), client.WithRetries(0)), 200)
			assert.Len(t, s.attempts, 200, algorithm)
			assert.Less(t, time.Since(s.start), 5*time.Second, algorithm)
		})
	}
}

func TestTheHeadersAloneKeepALoopWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := limitedServer(t, limiter.Rule{Name: "second", Limit: 50, Window: time.Second, Algorithm: limiter.FixedWindow}, 0)
		transport := client.NewTransport(s)
		for range 200 {
			get(t, transport, "api.test")
		}
		assert.False(t, slices.ContainsFunc(s.attempts, func(a attempt) bool { return a.status != http.StatusOK }))
	})
}

func TestAServerThatIsStricterThanThePacingIsObeyed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(1, 200, `RateLimit: "minute";r=0;t=30`)
		transport := client.NewTransport(s, pacedBy(t, limiter.Rule{Name: "second", Limit: 1, Window: time.Second}))
		getConcurrently(t, transport, 1)
		getConcurrently(t, transport, 1)
		assert.GreaterOrEqual(t, s.attempts[1].at, 30*time.Second)
	})
}

func TestAFreedSlotIsTakenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := limiter.Rule{Name: "slots", Limit: 4, Algorithm: limiter.Concurrency}
		s := limitedServer(t, slots, 10*time.Millisecond)
		getConcurrently(t, client.NewTransport(s, pacedBy(t, slots), client.WithRetries(0)), 40)
		assert.Equal(t, 100*time.Millisecond, time.Since(s.start))
	})
}

func TestASlotIsHeldUntilTheBodyIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(0, 200)
		transport := client.NewTransport(s, pacedBy(t, limiter.Rule{Name: "slots", Limit: 1, Algorithm: limiter.Concurrency}))
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://api.test", nil)
		require.NoError(t, err)
		stream, err := transport.RoundTrip(request)
		require.NoError(t, err)
		time.AfterFunc(5*limiter.DefaultTTL, func() { assert.NoError(t, stream.Body.Close()) })

		get(t, transport, "api.test")
		assert.Equal(t, 5*limiter.DefaultTTL, s.attempts[1].at)
	})
}

func TestARequestThatWouldWaitTooLongIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(0, 200)
		transport := client.NewTransport(s, pacedBy(t,
			limiter.Rule{Name: "day", Limit: 1, Period: limiter.Day},
			limiter.Rule{Name: "never", Limit: 0, Window: time.Second, Routes: []string{"/never"}},
		))
		get(t, transport, "api.test")
		for _, route := range []string{"GET api.test", "GET other.test/never"} {
			_, err := send(t.Context(), transport, route, nil)
			require.ErrorIs(t, err, client.ErrLimited)
		}
		get(t, transport, "other.test")
		assert.Len(t, s.attempts, 2)
	})
}

func TestAnExhaustedBalanceIsNeitherRetriedNorWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan, err := requestWithRules(t).Plan.WithPrices(limiter.Price{Each: 40_000})
		require.NoError(t, err)
		plan, err = plan.Prepaid()
		require.NoError(t, err)
		limits, request := limiter.New(memstore.New()), limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme"}}
		require.NoError(t, limits.SetBalances(t.Context(), []limiter.Balance{{Account: "acme", Granted: 40_000, Version: 1}}))
		s := newServer(httplimit.Local(limits, func(*http.Request) limiter.Request { return request }).
			Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))

		transport := client.NewTransport(s)
		for _, want := range []int{http.StatusOK, http.StatusTooManyRequests, http.StatusTooManyRequests} {
			assert.Equal(t, want, get(t, transport, "api.test"))
		}
		_, err = send(t.Context(), client.NewTransport(s, client.WithPacing(limits, request)), "GET api.test", nil)
		require.ErrorIs(t, err, client.ErrLimited)
		assert.Len(t, s.attempts, 3)
		assert.Zero(t, time.Since(s.start))
	})
}
