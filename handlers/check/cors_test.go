package check_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	allowOrigin = "Access-Control-Allow-Origin"
	fromApp     = "Origin: https://app.example.com"
)

func startWithCORS(t *testing.T) *apptest.Instance {
	t.Helper()
	q := start(t, "name: hour, limit: 1, window: 1h")
	q.API("PATCH /settings", `{"cors_origins": ["https://App.example.com/", "https://*.example.org"], "key_sources": ["query:api_key"]}`).Expect(http.StatusOK)
	return q
}

func preflight(q *apptest.Instance, path string, headers ...string) apptest.Response {
	return q.Do("GET "+path, "", append(headers, "X-Forwarded-Method: OPTIONS", forwardedURI("/links?api_key="+firstKey),
		"Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: content-type,x-api-key")...)
}

func TestAPreflightPassesAsNoAccountAndSpendsNothing(t *testing.T) {
	q := startWithCORS(t)
	for _, response := range []apptest.Response{
		preflight(q, "/check", fromApp), preflight(q, "/check/nginx", fromApp),
		q.Do("OPTIONS /check/envoy/links", "", fromApp, "Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: content-type,x-api-key"),
	} {
		assert.JSONEq(t, `{"allowed": true}`, response.Expect(http.StatusOK).Body)
		assert.Equal(t, []string{""}, response.Header.Values(wire.HeaderAccount), "it replaces a forged one")
		assert.Equal(t, "https://app.example.com", response.Header.Get(allowOrigin))
		assert.Equal(t, "PUT", response.Header.Get("Access-Control-Allow-Methods"))
		assert.Equal(t, "content-type,x-api-key", response.Header.Get("Access-Control-Allow-Headers"))
	}
	assert.Contains(t, q.API("GET /usage", "").Body, `"allowed":0,"refused":0`)
	assert.Equal(t, 1, q.Passes(2, byFirstKey))

	q.Apply(edge)
	assert.Equal(t, "2", preflight(q, "/check/ip/edge", fromApp).Expect(http.StatusOK).Header.Get(wire.HeaderRemaining))
}

func TestWhatOnlyResemblesAPreflightIsAnOrdinaryCheck(t *testing.T) {
	q := startWithCORS(t)
	const asksForPut = "Access-Control-Request-Method: PUT"
	for _, headers := range [][]string{
		{"X-Forwarded-Method: GET", fromApp, asksForPut},
		{"X-Forwarded-Method: OPTIONS", fromApp},
		{"X-Forwarded-Method: OPTIONS", asksForPut},
		{"X-Forwarded-Method: OPTIONS", "Origin: https://elsewhere.example", asksForPut},
	} {
		assert.Equal(t, wire.KeyMissing, q.Do("GET /check", "", append(headers, forwardedURI("/"))...).Answer().Reason, headers)
	}
	assert.Equal(t, "acme", preflight(q, "/check", fromApp, withKey).Expect(http.StatusOK).Answer().Account)
	preflight(q, "/check", fromApp, withKey).Expect(http.StatusTooManyRequests)

	q.API("POST /networks", `{"cidr": "127.0.0.1", "action": "block"}`).Expect(http.StatusCreated)
	preflight(q, "/check", fromApp).Expect(http.StatusForbidden)
}

func TestEveryAnswerToAnAllowedOriginCanBeRead(t *testing.T) {
	q := startWithCORS(t)
	for _, response := range []apptest.Response{
		q.Do("GET /check", "", fromApp, withKey).Expect(http.StatusOK),
		q.Do("GET /check", "", fromApp, withKey).Expect(http.StatusTooManyRequests),
		q.Do("GET /check", "", fromApp).Expect(http.StatusUnauthorized),
		q.Do("GET /check", "", fromApp, "X-Forwarded-Method: GET").Expect(http.StatusBadRequest),
	} {
		assert.Equal(t, []string{"https://app.example.com"}, response.Header.Values(allowOrigin))
		assert.Regexp(t, "X-Ratelimit-Remaining.*Retry-After", response.Header.Get("Access-Control-Expose-Headers"))
		assert.Empty(t, response.Header.Values("Access-Control-Allow-Credentials"))
	}
	for origin, isAllowed := range map[string]bool{
		"https://a.b.example.org": true, "https://example.org": false, "https://evilexample.org": false, "https://evil.com/.example.org": false,
		"http://app.example.com": false, "https://app.example.com:8443": false, "https://app.example.com.evil.com": false, "null": false,
	} {
		header := q.Do("GET /check", "", "Origin: "+origin).Header
		assert.Equal(t, isAllowed, header.Get(allowOrigin) == origin, origin)
		assert.Equal(t, "Origin", header.Get("Vary"))
	}

	q.API("PATCH /settings", `{"cors_origins": ["*"]}`).Expect(http.StatusOK)
	assert.Equal(t, "*", q.Do("GET /check", "", "Origin: null").Header.Get(allowOrigin))
	q.API("PATCH /settings", `{"cors_origins": null}`).Expect(http.StatusOK)
	off := q.Do("GET /check", "", fromApp).Header
	assert.Empty(t, off.Get(allowOrigin)+off.Get("Vary"))
}

// A gateway has a small buffer for the headers of an answer.
func TestAClientCannotInflateTheAnswersHeaders(t *testing.T) {
	q := startWithCORS(t)
	long := strings.Repeat("a", 5000)
	for _, headers := range [][]string{
		{"Origin: https://" + long + ".example.org", "Access-Control-Request-Method: PUT"},
		{fromApp, "Access-Control-Request-Method: " + long},
		{fromApp, "Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: " + long},
	} {
		response := q.Do("OPTIONS /check/envoy/", "", headers...).Expect(http.StatusUnauthorized)
		assert.Less(t, len(fmt.Sprint(response.Header)), 1000)
	}
}
