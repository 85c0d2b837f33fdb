package check_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const edge = "plans: [{name: edge, rules: [{name: flood, limit: 3, window: 1m, per: ip}]}]"

func TestInventedForwardedForBuysNothing(t *testing.T) {
	for name, trusted := range map[string][]string{"untrusted peer": nil, "trusted proxy": {"127.0.0.0/8", "10.0.0.1"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, edge, func(i *apptest.Instance) { i.Config.TrustedProxies = trusted })
			passed := 0
			for invented := range 10 {
				hops := fmt.Sprintf("X-Forwarded-For: 203.0.113.%d, 198.51.100.7", invented)
				if q.Do("GET /check/ip/edge", "", hops, "X-Forwarded-For: 10.0.0.1").Status == http.StatusOK {
					passed++
				}
			}
			assert.Equal(t, 3, passed)
			anotherClient := q.Do("GET /check/ip/edge", "", "X-Forwarded-For: 198.51.100.8")
			assert.Equal(t, trusted != nil, anotherClient.Answer().Allowed)
		})
	}
}

func TestEdgeIgnoresKeysAndNeedsAPlanPerAddress(t *testing.T) {
	q := start(t, "name: r, limit: 100, window: 1h")
	q.Apply(edge)
	answer := q.Do("GET /check/ip/EDGE", "", withKey, "X-API-Key: another").Expect(http.StatusOK).Answer()
	assert.Equal(t, "edge", answer.Plan)
	assert.Empty(t, answer.Account)
	assert.Contains(t, q.Do("GET /check/ip/basic", "").Expect(http.StatusBadRequest).Detail(), `all "per: ip"`)
	assert.Equal(t, wire.SubjectUnknown, q.Do("GET /check/ip/gold", "").Answer().Reason)
}

func TestNginxIsDeniedWith403AndTheTrueStatus(t *testing.T) {
	q := start(t, "name: r, limit: 1, window: 1m, algorithm: fixed_window")
	q.Do("GET /check/nginx", "", withKey).Expect(http.StatusOK)

	limited := q.Do("GET /check/nginx", "", withKey).Expect(http.StatusForbidden)
	assert.Equal(t, "429", limited.Header.Get("X-Quotaline-Status"))
	assert.Equal(t, "60", limited.Header.Get("Retry-After"))
	assert.Equal(t, "401", q.Do("GET /check/nginx", "").Expect(http.StatusForbidden).Header.Get("X-Quotaline-Status"))
}

func TestEverySpellingOfARouteMeetsItsRule(t *testing.T) {
	q := start(t, `name: links, limit: 100, window: 1h, routes: ["POST /links"]`)
	forward := func(method, uri string) apptest.Response {
		return q.Do("GET /check?cost=0", "", withKey, "X-Forwarded-Method: "+method, "X-Forwarded-Uri: "+uri)
	}
	for used, response := range []apptest.Response{
		forward("POST", "/links"),
		forward("post", "/links/?draft=1"),
		forward("POST", "//a/../%6cinks"),
		q.Do("POST /check/envoy/links?x=1", "a body", withKey, "X-Forwarded-Uri: /other"),
		q.Do("POST /check/envoy/../../links/", "", withKey),
		q.Do("POST /check/envoy//a%2F..%2Flinks", "", withKey),
	} {
		assert.Equal(t, fmt.Sprint(used+1), response.Expect(http.StatusOK).Header.Get("X-RateLimit-Used"))
	}
	for _, unmatched := range []apptest.Response{
		forward("GET", "/links"), q.Do("GET /check", "", withKey), q.Do("PROPFIND /check/envoy/../../healthz", "", withKey),
	} {
		assert.JSONEq(t, `{"allowed": true, "account": "acme", "plan": "basic", "key": "first"}`, unmatched.Body)
	}

	forward("POST", "").Expect(http.StatusBadRequest)
	forward("/free?", "/links").Expect(http.StatusBadRequest)
	q.Do("GET /check", "", withKey, "X-Forwarded-Uri: /free", "X-Forwarded-Uri: /links").Expect(http.StatusBadRequest)
	q.Do("GET /check/other", "", withKey).Expect(http.StatusNotFound)
	q.Do("GET /check/settle", "").Expect(http.StatusMethodNotAllowed)
}
