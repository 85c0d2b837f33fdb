package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter/client"
)

// These tests run on synctest's fake clock, which starts at midnight on 1 January 2000, so
// their times are exact.

// jitter is the most that is added to the first wait.
const jitter = 200 * time.Millisecond

const broken = 0 // a fake status that makes the server drop the connection

// server is a RoundTripper that calls a handler and records each attempt.
type server struct {
	handler http.Handler
	start   time.Time

	mu       sync.Mutex
	attempts []attempt
}

type attempt struct {
	at     time.Duration
	body   string
	status int
}

func newServer(handler http.Handler) *server {
	return &server{handler: handler, start: time.Now()}
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	at, recorder := time.Since(s.start), httptest.NewRecorder()
	s.handler.ServeHTTP(recorder, r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts = append(s.attempts, attempt{at, string(body), recorder.Code})
	if recorder.Code == broken {
		return nil, errors.New("connection reset")
	}
	return recorder.Result(), nil
}

// serverReturning responds the given number of times with status and headers, and then with 200.
func serverReturning(times, status int, headers ...string) *server {
	return newServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if times--; times >= 0 {
			setHeaders(w.Header(), headers)
			w.(*httptest.ResponseRecorder).Code = status
		}
	}))
}

func setHeaders(header http.Header, lines []string) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
}

func send(ctx context.Context, transport http.RoundTripper, route string, body io.Reader, headers ...string) (int, error) {
	method, url, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://"+url, body)
	if err != nil {
		return broken, err
	}
	setHeaders(request.Header, headers)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return broken, err
	}
	return response.StatusCode, response.Body.Close()
}

func get(t *testing.T, transport http.RoundTripper, url string) int {
	t.Helper()
	status, err := send(t.Context(), transport, "GET "+url, nil)
	assert.NoError(t, err)
	return status
}

func TestRetriesOnlyWhenSafe(t *testing.T) {
	for _, c := range []struct {
		method   string
		header   string
		status   int
		attempts int
	}{
		{"POST", "A: b", 429, 2},
		{"POST", "A: b", 503, 1},
		{"POST", "A: b", broken, 1},
		{"PATCH", "A: b", 502, 1},
		{"POST", "Idempotency-Key: 1", 503, 2},
		{"PUT", "A: b", 504, 2},
		{"GET", "A: b", broken, 2},
		{"GET", "A: b", 500, 1},
		{"GET", "A: b", 403, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serverReturning(1, c.status)
			status, _ := send(t.Context(), client.NewTransport(s), c.method+" api.test", strings.NewReader("body"), c.header)
			require.Len(t, s.attempts, c.attempts, c)
			assert.Equal(t, s.attempts[c.attempts-1].status, status)
			assert.Equal(t, "body", s.attempts[c.attempts-1].body)
		})
	}
}

func TestDoesNotRetryARequestThatCannotSucceed(t *testing.T) {
	for name, c := range map[string]struct {
		header string
		body   io.Reader
	}{
		"a body that is read once": {"Retry-After: 1", io.LimitReader(strings.NewReader("body"), 4)},
		"a cost above the limit":   {"X-Quotaline-Reason: cost_exceeds_limit", nil},
		"a wait that is too long":  {"Retry-After: 61", nil},
		"a wait that overflows":    {"Retry-After: 99999999999999999999", nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			status, err := send(t.Context(), client.NewTransport(serverReturning(1, 429, c.header)), "PUT api.test", c.body)
			require.NoError(t, err)
			assert.Equal(t, http.StatusTooManyRequests, status, name)
		})
	}
}

func TestMaxWaitCanBeRaised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(1, 429, "Retry-After: 600")
		assert.Equal(t, http.StatusOK, get(t, client.NewTransport(s, client.WithMaxWait(time.Hour)), "api.test"))
		assert.GreaterOrEqual(t, s.attempts[1].at, 10*time.Minute)
	})
}

func TestWaitsAsLongAsTheHeadersRequire(t *testing.T) {
	const skewed = "Date: Fri, 01 Jan 2027 00:00:00 GMT"
	reset := "X-RateLimit-Reset: " + strconv.FormatInt(time.Date(2027, 1, 1, 0, 0, 7, 0, time.UTC).Unix(), 10)
	for _, c := range []struct {
		status  int
		headers []string
		seconds time.Duration
	}{
		{429, []string{"Retry-After: 7", `RateLimit: "a";r=0;t=30`}, 7},
		{503, []string{"Retry-After: Fri, 01 Jan 2027 00:00:07 GMT", skewed}, 7},
		{200, []string{`RateLimit: "a";r=5;t=50, "b";r=0;t=7`}, 7},
		{200, []string{`RateLimit: "a";a=0;w=7`}, 7},
		{200, []string{"X-RateLimit-Remaining: 0", reset, skewed}, 7},
		{200, []string{"X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 7"}, 7},
		{200, []string{"X-RateLimit-Remaining: 1", reset, skewed}, 0},
		{202, []string{"Retry-After: 7"}, 0},
		{429, []string{"Retry-After: -5"}, 0},
		{429, []string{"Retry-After: NaN"}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serverReturning(1, c.status, c.headers...)
			transport := client.NewTransport(s)
			get(t, transport, "api.test")
			get(t, transport, "api.test")
			assert.InDelta(t, c.seconds*time.Second+jitter/2, s.attempts[1].at, float64(jitter/2), c.headers)
		})
	}
}

func TestAPauseAffectsOneHostAndRespectsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(1, 429, "Retry-After: 30")
		transport := client.NewTransport(s)
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err := send(ctx, transport, "GET api.test", nil)
			cancel()
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		get(t, transport, "other.test")
		assert.Equal(t, []attempt{{at: 0, status: 429}, {at: 2 * time.Second, status: 200}}, s.attempts)
	})
}

func TestRetriesAreJitteredAndStayWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverReturning(1000, 503)
		transport := client.NewTransport(s, client.WithRetries(3), client.WithRetryBudget(10, 0.25))
		get(t, transport, "api.test")
		require.Len(t, s.attempts, 1+3)
		assert.NotZero(t, s.attempts[3].at%jitter)

		for range 100 {
			assert.Equal(t, http.StatusServiceUnavailable, get(t, transport, "api.test"))
		}
		assert.Len(t, s.attempts, 101+10+25)
	})
}
