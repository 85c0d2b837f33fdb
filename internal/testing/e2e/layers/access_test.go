package layers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const blockLoopback = `{"cidr": "127.0.0.1", "action": "block"}`

const accessConfig = `
settings: {key_sources: ["query:api_key", "header:apikey", basic]}
plans: [{name: basic}, {name: edge}]
accounts:
  - name: acme
    plan: basic
    keys:
      - {name: main, secret: ` + secret + `}
      - {name: paused, secret: the-key-that-is-paused, paused: true}
      - {name: reader, secret: the-key-that-only-reads, routes: [GET /links]}
      - {name: page, secret: the-key-of-a-web-page, origins: ["` + listedOrigin + `"]}
`

func testAccess(t *testing.T, g gateway) {
	d := deploy(t, g, harness.WriteTempFile(t, accessConfig))
	assertForbidden := func(t *testing.T, reason, route string, headers ...string) {
		t.Helper()
		type problem struct {
			Status int
			Reason string
		}
		refused := d.expect(t, http.StatusForbidden, route, "", headers...)
		assert.Equal(t, problem{http.StatusForbidden, reason}, harness.Decode[problem](t, []byte(refused.body)))
		assert.Equal(t, reason, refused.header.Get("X-Quotaline-Reason"))
		assert.Empty(t, d.takeRequests())
	}

	t.Run("a key may be in another header", func(t *testing.T) {
		named := *d
		named.listeners = d.startGateway(t, "[X-API-Key, Authorization, X-Forwarded-For,", "[apikey, X-Forwarded-For,") // Only Traefik has this list.
		assert.Equal(t, "acme basic main", callerIn(named.forwardedHeaders(t, "GET /", "apikey: "+secret)))
	})

	t.Run("a restricted key passes only where it may", func(t *testing.T) {
		const reader, page = "X-API-Key: the-key-that-only-reads", "X-API-Key: the-key-of-a-web-page"
		assert.Equal(t, "acme basic reader", callerIn(d.forwardedHeaders(t, "GET /links", reader)))
		assertForbidden(t, "key_restricted", "POST /links", reader, "X-Forwarded-Method: GET")
		assert.Equal(t, "acme basic page", callerIn(d.forwardedHeaders(t, "GET /", page, fromListedOrigin)))
		assertForbidden(t, "key_restricted", "GET /", page, "Origin: https://other.example.com")
	})

	t.Run("a paused key is a 403", func(t *testing.T) {
		assertForbidden(t, "key_paused", "GET /", "X-API-Key: the-key-that-is-paused")
	})

	t.Run("a blocked address is a 403, whatever address it claims", func(t *testing.T) {
		d.quotaline.Admin(t, http.MethodPost, "/networks", blockLoopback)
		assertForbidden(t, "address_blocked", "GET /", withKey, "X-Forwarded-For: 203.0.113.7")
	})
}
