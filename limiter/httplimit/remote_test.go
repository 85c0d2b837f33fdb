package httplimit_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	secret = "the-secret-key-of-acme"
	config = `
plans:
  - name: basic
    rules:
      - {name: cost, limit: 100, window: 366d, algorithm: sliding_log}
      - {name: tokens, limit: 100, window: 366d, algorithm: sliding_log, counts: tokens}
      - {name: slots, limit: 1, algorithm: concurrency, on_failure: closed}
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: ` + secret + `}]}
`
)

var (
	quiet       = httplimit.WithLogger(slog.New(slog.DiscardHandler))
	longTimeout = httplimit.WithClient(&http.Client{Timeout: time.Minute})
)

func remote(t *testing.T, url, token string, options ...httplimit.Option) *httplimit.Middleware {
	t.Helper()
	limit, err := httplimit.Remote(url, token, httplimit.ByKey, append(options, longTimeout)...)
	require.NoError(t, err)
	return limit
}

func withHeader(name, value string) *http.Request {
	r := get("/")
	r.Header.Set(name, value)
	return r
}

func withKey() *http.Request { return withHeader("X-API-Key", secret) }

// eachBackend runs a test twice with the same rules: with Local over Redis, and with Remote.
func eachBackend(t *testing.T, test func(*testing.T, *httplimit.Middleware)) {
	t.Run("local", func(t *testing.T) {
		store, err := redisstore.Open(testenv.StartRedis(t).URL, redisstore.WithTimeout(time.Minute))
		require.NoError(t, err)
		defer store.Close()
		plan, err := limiter.NewPlan("basic", []limiter.Rule{
			{Name: "cost", Limit: 100, Window: limiter.MaxWindow, Algorithm: limiter.SlidingLog},
			{Name: "tokens", Limit: 100, Window: limiter.MaxWindow, Algorithm: limiter.SlidingLog, Counts: "tokens"},
			oneSlot,
		})
		require.NoError(t, err)
		test(t, httplimit.Local(limiter.New(store), func(*http.Request) limiter.Request {
			return limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme", Key: "main"}}
		}))
	})
	t.Run("remote", func(t *testing.T) { test(t, remote(t, apptest.Start(t, config).URL+"/", apptest.Token)) })
}

func TestTheHandlerLearnsTheCallerAndReportsTheCost(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, limit *httplimit.Middleware) {
		allowed := serve(limit, withKey(), func(_ http.ResponseWriter, r *http.Request) {
			assert.Equal(t, httplimit.Caller{Account: "acme", Plan: "basic", Key: "main"}, httplimit.CallerOf(r.Context()))
			assert.True(t, httplimit.SetCost(r.Context(), 40))
			assert.True(t, httplimit.SetUnits(r.Context(), "tokens", 120))
		})
		assert.Equal(t, "slots", allowed.Header().Get("X-RateLimit-Resource"))
		assert.Contains(t, allowed.Header().Get("RateLimit-Policy"), `"slots";q=1;qu="concurrent-requests"`)

		refused := serve(limit, withKey(), noopHandler)
		assert.Equal(t, http.StatusTooManyRequests, refused.Code)
		assert.Equal(t, "120", refused.Header().Get("X-RateLimit-Used"))
		assert.NotEmpty(t, refused.Header().Get("Retry-After"))
		assert.Contains(t, refused.Body.String(), `{"name":"cost","limit":100,"used":40,`)
	})
}

func TestAPanicOrADisconnectFreesTheSlot(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, limit *httplimit.Middleware) {
		assert.PanicsWithValue(t, "broken", func() {
			serve(limit, withKey(), func(http.ResponseWriter, *http.Request) { panic("broken") })
		})
		connected, disconnect := context.WithCancel(t.Context())
		defer disconnect()
		disconnected := serve(limit, withKey().WithContext(connected), func(http.ResponseWriter, *http.Request) {
			assert.Equal(t, http.StatusTooManyRequests, serve(limit, withKey(), noopHandler).Code)
			disconnect()
		})
		assert.Equal(t, http.StatusOK, disconnected.Code)
		assert.Equal(t, http.StatusOK, serve(limit, withKey(), noopHandler).Code)
	})
}

func TestServerRefusalsReachTheClientEvenWhenFailingOpen(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, config)
	limit := remote(t, q.URL, apptest.Token)
	assert.Equal(t, http.StatusOK, serve(limit, withHeader("Authorization", "bearer "+secret), noopHandler).Code)
	assert.Equal(t, http.StatusUnauthorized, serve(limit, get("/"), noopHandler).Code)
	assert.Equal(t, "Bearer", serve(limit, withHeader("X-API-Key", "unknown"), noopHandler).Header().Get("WWW-Authenticate"))
	assert.Equal(t, http.StatusBadRequest, serve(limit, withHeader("X-API-Key", strings.Repeat("k", 1<<20)), noopHandler).Code)

	q.Redis.Stop()
	assert.Equal(t, http.StatusServiceUnavailable, serve(limit, withKey(), noopHandler).Code, "the rule fails closed")
}

func TestAFailedCheckFailsOpenOrClosed(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, config)
	otherServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
	defer otherServer.Close()

	for cause, server := range map[string]struct{ url, token string }{
		"connection refused":             {"http://" + testenv.FreeAddress(t), apptest.Token},
		"rejected the token":             {q.URL, "a-wrong-token"},
		"is not from a Quotaline server": {otherServer.URL, apptest.Token},
	} {
		var log apptest.Buffer
		open := remote(t, server.url, server.token, httplimit.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		assert.Equal(t, http.StatusTeapot, serve(open, withKey(), func(w http.ResponseWriter, r *http.Request) {
			assert.False(t, httplimit.SetCost(r.Context(), 1))
			w.WriteHeader(http.StatusTeapot)
		}).Code)
		assert.Contains(t, log.String(), cause)
		assert.NotContains(t, log.String(), server.token)

		closed := serve(remote(t, server.url, server.token, quiet, httplimit.FailClosed()), withKey(), noopHandler)
		assert.Equal(t, http.StatusServiceUnavailable, closed.Code)
		assert.Equal(t, "1", closed.Header().Get("Retry-After"))
	}
}

func TestRemoteNeedsAURLAndAToken(t *testing.T) {
	t.Parallel()
	_, err := httplimit.Remote("localhost:8080", "token", httplimit.ByKey)
	require.ErrorContains(t, err, "must be an HTTP or HTTPS URL")
	_, err = httplimit.Remote("http://localhost:8080", "", httplimit.ByKey)
	require.ErrorContains(t, err, "token is required")
}
