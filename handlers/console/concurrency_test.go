package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAConcurrencyRuleFromTheEditorToTheMeters(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	// The browser also sends the fields that this algorithm hides.
	admin.Post("/console/plans/basic/edit", "do", "save", "version", "1",
		"rules[0].name", "streams", "rules[0].limit", "2", "rules[0].per", "key", "rules[0].algorithm", "concurrency",
		"rules[0].window", "minute", "rules[0].counts", "cost").Expect(http.StatusSeeOther)
	assert.Contains(t, admin.Get("/console/try?subject=acme/main").Text(), "Allows: 2 left 2 requests at once per key")

	assert.Equal(t, 2, q.Passes(3, byKey))
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	assert.Contains(t, admin.Get(keyPage).Text(), "Blocked 2 of 2 in progress 2 requests at once per key Adjust usage 0 left")
	assert.Contains(t, admin.Get("/console/try?subject=acme/main").Text(), "Exceeded: 0 left")
	assert.Contains(t, q.Customer("acme").Get("/portal").Text(), "over the limit of 2 requests at once per key. Let a request finish")

	assert.Contains(t, admin.Post("/console/accounts/acme/counter", "rule", "streams", "key", "main", "used", "1").Text(), "Must be 0")
	admin.Post("/console/accounts/acme/counter", "rule", "streams", "key", "main", "used", "0").Expect(http.StatusSeeOther)
	assert.Equal(t, 2, q.Passes(3, byKey))
}
