package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAKeysHolderSeesOnlyThatKeysEndpointsAndUnits(t *testing.T) {
	q := start(t)
	sibling := q.API("POST /accounts/acme/keys", `{"name": "sibling"}`).Secret()
	q.Passes(1, `{"key": "`+secret+`", "route": "GET /mine", "units": {"tokens": 5}}`)
	q.Passes(2, `{"key": "`+sibling+`", "route": "GET /theirs", "units": {"gigabytes": 7}}`)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	customer, holder := q.Customer("acme"), q.KeyHolder(secret)

	for _, query := range []string{"", "?range=90d", "?endpoints=all"} {
		account := customer.Get("/portal" + query)
		assert.Equal(t, "GET /theirsGET /mine", account.Find("#endpoints code").Text())
		assert.Equal(t, "3", account.Find("#endpoints tfoot td").First().Text())
		assert.Equal(t, "GET /theirs", customer.Get("/portal/keys/sibling"+query).Find("#endpoints code").Text())

		key := holder.Get("/portal" + query)
		assert.Equal(t, "GET /mine", key.Find("#endpoints code").Text())
		assert.Equal(t, "1", key.Find("#endpoints tfoot td").First().Text())
		assert.Equal(t, "tokens", key.Find("#units dt").Text())
		assert.NotContains(t, key.Body, "gigabytes")
	}
}
