package layers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const jwtPlans = `
  - {name: basic, default: true, rules: [{name: links, limit: 2, window: 1h, algorithm: sliding_log, routes: [/links]}]}
  - {name: edge}
`

func bearer(token string) string { return "Authorization: Bearer " + token }

func testJWTs(t *testing.T, g gateway) {
	idp := startIssuer(t)
	d := deploy(t, g, writeConfig(t, jwtPlans), "--jwt-issuer", idp.Issuer(), "--jwt-audience="+idp.ClientID)
	// This token is made as the invalid ones are, so only their faults explain a 401.
	valid := bearer(idp.sign(t, idp.claims("bob")))
	harness.WaitFor(t, "the signing keys to be fetched", http.StatusOK, func() int {
		answer, _ := send(t.Context(), "127.0.0.1", "GET "+d.api+"/", "", valid)
		return answer.status
	})
	d.takeRequests()

	t.Run("each id is limited as its own account, even if only the case differs", func(t *testing.T) {
		accounts := map[string]bool{}
		for _, id := range []string{"auth0|ann", "auth0|Ann"} {
			token := bearer(idp.signIn(t, id))
			for range 2 {
				header := d.forwardedHeaders(t, "GET /links", append(forgedHeaders, token)...)
				assert.Equal(t, id, externalIDIn(header))
				accounts[header.Get("X-Quotaline-Account")] = true
			}
			assert.NotEmpty(t, d.expect(t, http.StatusTooManyRequests, "GET /links", "", token).header.Get("Retry-After"))
		}
		assert.Len(t, accounts, 2)
	})

	t.Run("the gateway does not interpret an id", func(t *testing.T) {
		for id, want := range map[string]string{"{http.request.method}$host": "{http.request.method}$host", "Zoë 100%": "Zo%C3%AB%20100%25"} {
			assert.Equal(t, want, externalIDIn(d.forwardedHeaders(t, "GET /", bearer(idp.signIn(t, id)))))
		}
	})

	t.Run("a caller without an id cannot claim one", func(t *testing.T) {
		assert.Empty(t, externalIDIn(d.forwardedHeaders(t, "GET /", withKey, forgedID)))
		_, err := send(t.Context(), "127.0.0.1", "GET "+d.edge+"/", "", forgedID)
		require.NoError(t, err)
		seen := d.takeRequests()
		require.Len(t, seen, 1)
		assert.Empty(t, externalIDIn(seen[0].header))
	})

	for fault, token := range idp.invalidTokens(t, "bob") {
		t.Run("an invalid token is a 401: "+fault, func(t *testing.T) {
			assert.Equal(t, "key_invalid", d.expect(t, http.StatusUnauthorized, "GET /", "", bearer(token)).header.Get("X-Quotaline-Reason"))
			assert.Empty(t, d.takeRequests())
		})
	}
}
