package layers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	// listedOrigin is also the one in Traefik's documented file.
	listedOrigin     = "https://app.example.com"
	fromListedOrigin = "Origin: " + listedOrigin
)

var preflightHeaders = []string{fromListedOrigin, "Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: x-api-key"}

func testCORS(t *testing.T, g gateway) {
	d := deploy(t, g, writeConfig(t, gatewayPlans))

	t.Run("without cors_origins, the upstream's headers pass untouched", func(t *testing.T) {
		assert.Equal(t, upstreamCORS, corsIn(d.expect(t, http.StatusOK, "GET /own-cors", "", withKey, fromListedOrigin)))
		assert.Empty(t, corsIn(d.expect(t, http.StatusOK, "GET /", "", withKey, fromListedOrigin)))
		assert.Empty(t, corsIn(d.expect(t, http.StatusUnauthorized, "OPTIONS /", "", preflightHeaders...)))
	})

	d.quotaline.Apply(t, "settings: {cors_origins: ["+listedOrigin+"]}")
	d.listeners = d.startGateway(t, g.corsEdits...)

	t.Run("every answer names the origin once", func(t *testing.T) {
		for name, answer := range map[string]response{
			"allowed":                    d.expect(t, http.StatusOK, "POST /links", "", withKey, fromListedOrigin),
			"limited":                    d.expect(t, http.StatusTooManyRequests, "POST /links", "", withKey, fromListedOrigin),
			"without a key":              d.expect(t, http.StatusUnauthorized, "GET /", "", fromListedOrigin),
			"with the upstream's origin": d.expect(t, http.StatusOK, "GET /own-cors", "", withKey, fromListedOrigin),
		} {
			assert.Equal(t, []string{listedOrigin}, answer.header.Values("Access-Control-Allow-Origin"), name)
			assert.Contains(t, listIn(answer, "Vary"), "origin", name)
			assert.Empty(t, answer.header.Values("Access-Control-Allow-Credentials"), name)
			if g.headersWhenAllowed || answer.status != http.StatusOK {
				assert.Subset(t, listIn(answer, "Access-Control-Expose-Headers"), []string{"x-ratelimit-remaining", "retry-after"}, name)
			}
		}
	})

	t.Run("the upstream's lists are kept", func(t *testing.T) {
		answer := d.expect(t, http.StatusOK, "GET /own-cors", "", withKey, fromListedOrigin)
		assert.Subset(t, listIn(answer, "Access-Control-Expose-Headers"), []string{"link", "x-request-id"})
		assert.Contains(t, listIn(answer, "Vary"), "accept")
	})

	t.Run("a preflight needs no key", func(t *testing.T) {
		for _, path := range []string{"/", "/own-cors"} {
			answer := d.expect(t, http.StatusOK, "OPTIONS "+path, "", preflightHeaders...)
			assert.Equal(t, []string{listedOrigin}, answer.header.Values("Access-Control-Allow-Origin"), path)
			assert.Equal(t, []string{"7200"}, answer.header.Values("Access-Control-Max-Age"), path)
			assert.Contains(t, listIn(answer, "Access-Control-Allow-Methods"), "put", path)
			assert.Contains(t, listIn(answer, "Access-Control-Allow-Headers"), "x-api-key", path)
		}
	})

	t.Run("another origin gets only what the upstream allows", func(t *testing.T) {
		const fromElsewhere = "Origin: https://other.example.com"
		assert.Equal(t, http.Header{"Vary": {"Origin"}}, corsIn(d.expect(t, http.StatusOK, "GET /", "", withKey, fromElsewhere)))
		answer := d.expect(t, http.StatusOK, "GET /own-cors", "", withKey, fromElsewhere)
		assert.Equal(t, upstreamCORS["Access-Control-Allow-Origin"], answer.header.Values("Access-Control-Allow-Origin"))
	})

	t.Run("a script can read that the upstream is down", func(t *testing.T) {
		broken := *d
		broken.listeners = d.startGateway(t, append(g.corsEdits, "127.0.0.1:3000", testenv.FreeAddress(t))...)
		answer := broken.expect(t, http.StatusBadGateway, "GET /", "", withKey, fromListedOrigin)
		assert.Equal(t, []string{listedOrigin}, answer.header.Values("Access-Control-Allow-Origin"))
	})

	if g.corsEdits == nil {
		t.Run("the edge has the headers too", func(t *testing.T) {
			answer, err := send(t.Context(), "127.0.0.1", "GET "+d.edge+"/own-cors", "", fromListedOrigin)
			require.NoError(t, err)
			assert.Equal(t, []string{listedOrigin}, answer.header.Values("Access-Control-Allow-Origin"))
		})

		t.Run("any origin may be allowed", func(t *testing.T) {
			d.quotaline.Apply(t, "settings: {cors_origins: ['*']}")
			answer := d.expect(t, http.StatusOK, "GET /own-cors", "", withKey, fromListedOrigin)
			assert.Equal(t, []string{"*"}, answer.header.Values("Access-Control-Allow-Origin"))
		})

		t.Run("a WebSocket passes with the headers", func(t *testing.T) {
			d.takeRequests()
			testWebSocket(t, d)
		})
	}

	t.Run("a refused preflight has the check's own headers", func(t *testing.T) {
		d.quotaline.Admin(t, http.MethodPost, "/networks", blockLoopback)
		answer := d.expect(t, http.StatusForbidden, "OPTIONS /", "", preflightHeaders...)
		assert.Equal(t, []string{"x-api-key"}, answer.header.Values("Access-Control-Allow-Headers"))
	})
}

func corsIn(r response) http.Header {
	cors := http.Header{}
	for name, values := range r.header {
		if name == "Vary" || strings.HasPrefix(name, "Access-Control-") {
			cors[name] = values
		}
	}
	return cors
}

// listIn returns the items on all lines of a header, in lower case.
func listIn(r response, name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(strings.Join(r.header.Values(name), ",")), ",", " "))
}
