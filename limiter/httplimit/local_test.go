package httplimit_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/memstore"
)

var oneSlot = limiter.Rule{Name: "slots", Limit: 1, Algorithm: limiter.Concurrency}

func get(path string) *http.Request {
	return httptest.NewRequestWithContext(context.Background(), http.MethodGet, path, nil)
}

func serve(limit *httplimit.Middleware, r *http.Request, handler http.HandlerFunc) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	limit.Wrap(handler).ServeHTTP(response, r)
	return response
}

func noopHandler(http.ResponseWriter, *http.Request) {}

func local(t *testing.T, rules ...limiter.Rule) *httplimit.Middleware {
	t.Helper()
	plan, err := limiter.NewPlan("plan", rules)
	require.NoError(t, err)
	return httplimit.Local(limiter.New(memstore.New()), httplimit.ByAddress(plan))
}

func TestARefusalNeverReachesTheHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := local(t, limiter.Rule{Name: "links", Limit: 1, Window: time.Minute, Algorithm: limiter.FixedWindow, Routes: []string{"/links"}})
		allowed := serve(limit, get("/links"), noopHandler)
		assert.Equal(t, `"links";q=1;w=60`, allowed.Header().Get("RateLimit-Policy"))
		assert.Empty(t, allowed.Header().Get("Cache-Control"), "caching is left to the handler")

		refused := serve(limit, get("//links/?a=b"), func(http.ResponseWriter, *http.Request) { t.Error("the handler was called") })
		assert.Equal(t, http.StatusTooManyRequests, refused.Code)
		assert.Equal(t, "60", refused.Header().Get("Retry-After"))
		assert.Contains(t, refused.Body.String(), `"reason":"rate_limited"`)

		other := get("/links")
		other.RemoteAddr = "198.51.100.7:1234"
		assert.Equal(t, http.StatusOK, serve(limit, other, noopHandler).Code)
		assert.Equal(t, http.StatusOK, serve(limit, get("/other"), noopHandler).Code)
	})
}

func TestTheHandlerIsDelayedUnlessTheClientDisconnects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := local(t, oneSlot, limiter.Rule{Name: "pace", Limit: 1, Window: time.Second, Algorithm: limiter.LeakyBucket, MaxDelay: 5 * time.Second})
		start, served := time.Now(), []time.Duration(nil)
		record := func(http.ResponseWriter, *http.Request) { served = append(served, time.Since(start)) }
		serve(limit, get("/"), record)
		serve(limit, get("/"), record)

		shortDeadline, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		assert.Equal(t, http.StatusServiceUnavailable, serve(limit, get("/").WithContext(shortDeadline), record).Code)
		serve(limit, get("/"), record)
		assert.Equal(t, []time.Duration{0, time.Second, 3 * time.Second}, served)
	})
}

func TestASlotIsHeldForAsLongAsTheHandlerRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := local(t, oneSlot)
		serve(limit, get("/"), func(http.ResponseWriter, *http.Request) {
			time.Sleep(10 * limiter.DefaultTTL)
			assert.Equal(t, http.StatusTooManyRequests, serve(limit, get("/"), noopHandler).Code)
		})
		assert.Equal(t, http.StatusOK, serve(limit, get("/"), noopHandler).Code)
	})
}

func TestAMalformedRequestIsRejectedAndAMissingPlanFailsOpenOrClosed(t *testing.T) {
	t.Parallel()
	malformed := get("/")
	malformed.Method = "G3T"
	refused := serve(local(t, oneSlot), malformed, noopHandler)
	assert.Equal(t, http.StatusBadRequest, refused.Code)
	assert.Contains(t, refused.Body.String(), "route: must start with")

	limits := limiter.New(memstore.New())
	assert.Equal(t, http.StatusOK, serve(httplimit.Local(limits, httplimit.ByAddress(nil), quiet), get("/"), noopHandler).Code)
	closed := httplimit.Local(limits, httplimit.ByAddress(nil), quiet, httplimit.FailClosed())
	assert.Equal(t, http.StatusServiceUnavailable, serve(closed, get("/"), noopHandler).Code)
}
