package check_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestAPausedKeyIsRefusedUntilItIsResumed(t *testing.T) {
	q := start(t, "name: hour, limit: 2, window: 1h")
	q.API("PATCH /accounts/acme/keys/first", `{"paused": true}`).Expect(http.StatusOK)
	rotated := "X-API-Key: " + q.API("POST /accounts/acme/keys/first/rotate", `{"overlap_seconds": 60}`).Secret()
	for _, response := range []apptest.Response{q.Check(byFirstKey), q.Do("GET /check", "", withKey), q.Do("GET /check", "", rotated)} {
		assert.Equal(t, wire.KeyPaused, response.Expect(http.StatusForbidden).Answer().Reason)
	}
	assert.Equal(t, 2, q.Passes(2, bySecondKey))
	q.API("PATCH /accounts/acme/keys/first", `{"paused": false}`).Expect(http.StatusOK)
	assert.Equal(t, 2, q.Passes(3, byFirstKey), "the 403s were not charged")
}

func TestARestrictedKeyNeedsEveryValueToFit(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith("name: hour, limit: 9, window: 1h"), trustingLoopback)
	q.API("PATCH /accounts/acme/keys/first",
		`{"routes": ["GET /maps/*"], "networks": ["192.0.2.0/24", "127.0.0.1"], "origins": ["https://*.example.com"]}`).Expect(http.StatusOK)
	const get, maps, office = "X-Forwarded-Method: GET", "X-Forwarded-Uri: /maps/1", "X-Forwarded-For: 192.0.2.1"
	for _, c := range []struct {
		headers []string
		detail  string
	}{
		{[]string{office, fromApp}, "the request's route is not known"},
		{[]string{"X-Forwarded-Method: POST", maps, office, fromApp}, "this route: POST /maps/1"},
		{[]string{maps, office, fromApp}, "method is not known: /maps/1"},
		{[]string{get, "X-Forwarded-Uri: /Maps/1", office, fromApp}, "this route: GET /Maps/1"},
		{[]string{get, maps, from("198.51.100.7"), fromApp}, "this address: 198.51.100.7"},
		{[]string{get, maps, fromApp}, "the client's address is not known"},
		{[]string{get, maps, from("unknown"), fromApp}, "the client's address is not known"},
		{[]string{get, maps, office}, "has no Origin header"},
		{[]string{get, maps, office, fromApp, fromApp}, "has no Origin header"},
		{[]string{get, maps, office, "Origin: https://example.net"}, "this origin: https://example.net"},
	} {
		response := q.Do("GET /check", "", append(c.headers, withKey)...).Expect(http.StatusForbidden)
		assert.Equal(t, wire.KeyRestricted, response.Answer().Reason)
		assert.Contains(t, response.Detail(), c.detail)
	}
	untrusting := q.Peer(func(i *apptest.Instance) { i.Config.TrustedProxies = nil })
	for _, response := range []apptest.Response{
		untrusting.Do("GET /check", "", withKey, get, maps, fromApp), untrusting.Do("GET /check/envoy/maps", "", withKey, fromApp),
	} {
		assert.Contains(t, response.Detail(), "the client's address is not known", "a gateway's own address is among the key's")
	}
	q.Check(with(`"route": "GET /maps/1", "origin": "https://app.example.com"`)).Expect(http.StatusForbidden)
	q.Check(with(`"route": "GET /maps/1", "ip": "192.0.2.1"`)).Expect(http.StatusForbidden)

	q.Do("GET /check", "", withKey, get, maps, office, fromApp).Expect(http.StatusOK)
	q.Do("HEAD /check/envoy/maps", "", withKey, office, fromApp).Expect(http.StatusOK)
	allowed := q.Check(with(`"route": "GET /maps/1?z=2", "ip": "192.0.2.1", "origin": "https://app.example.com"`)).Expect(http.StatusOK)
	assert.Equal(t, "3", allowed.Header.Get(wire.HeaderUsed))
}
