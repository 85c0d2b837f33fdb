package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAKeysHolderSeesOnlyThatKeysEndpointsAndUnits(t *testing.T) {
	q := start(t)
	sibling := q.API("POST /accounts/acme/keys", `{"name": "sibling"}`).Secret()
	q.Passes(1, `{"key": "`+secret+`", "route": "GET /mine", "ip": "203.0.113.7", "units": {"tokens": 5}}`)
	q.Passes(2, `{"key": "`+sibling+`", "route": "GET /theirs", "units": {"gigabytes": 7}}`)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	customer, holder := q.Customer("acme"), q.KeyHolder(secret)
	for _, query := range []string{"?range=period", "?range=90d", "?all=by-endpoint&account=globex"} {
		account := customer.Get("/portal/usage" + query)
		assert.Equal(t, "GET /theirsGET /mine", account.Find("#by-endpoint code").Text())
		assert.Equal(t, "3", account.Find("#allowed").Text())
		assert.Contains(t, account.Find("#by-address").Text(), "203.0.113.7")
		assert.Equal(t, "GET /theirs", customer.Get("/portal/keys/sibling/usage"+query).Find("#by-endpoint code").Text())
		assert.Equal(t, "GET /theirs", customer.Get("/portal/usage"+query+"&key=sibling").Find("#by-endpoint code").Text())

		key := holder.Get("/portal/usage" + query + "&key=sibling")
		assert.Equal(t, "GET /mine", key.Find("#by-endpoint code").Text())
		assert.Equal(t, "1", key.Find("#allowed").Text())
		assert.Equal(t, "5", key.Find("#unit-tokens").Text())
		assert.NotRegexp(t, `(?i)gigabytes|203\.0\.113`, key.Body)
		assert.NotContains(t, holder.Get("/portal/usage.csv"+query+"&key=sibling").Body, "gigabytes")
	}
}
