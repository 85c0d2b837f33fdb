package portal_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestTheKeyListCoversTheBillingPeriodOfItsOwnAccount(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: basic, max_keys: 5, rules: [{name: monthly, limit: 10, window: month}, {name: tried, limit: 1, window: month, mode: shadow}]}]
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: the-main-key-of-acme}, {name: spare}]}
  - {name: rival, plan: basic, keys: [{name: hidden}]}`)
	q.Passes(3, `{"key": "the-main-key-of-acme"}`)
	q.API("GET /usage", "").Expect(http.StatusOK)
	q.Clock.Advance(72 * time.Hour)
	customer := q.Customer("acme")

	page := customer.Get("/portal/keys?sort=requests&account=rival")
	assert.Contains(t, page.Text(), "2 of 5 keys used")
	assert.Equal(t, "3 0", textOf(page, "tr:first-child .count")+" "+textOf(page, "tr:last-child .count"))
	assert.Equal(t, "30% used 3 of 10 · monthly, whole account", textOf(page, "tr:first-child .gauges"))
	assert.NotContains(t, page.Text(), "hidden")
	assert.Equal(t, "spare", textOf(customer.Get("/portal/keys?show=unused"), "tbody a"))
	assert.Equal(t, "0", textOf(customer.Get("/portal/keys?range=24h"), "tr:first-child .count"))

	search := page.Find("#list-search").AttrOr("hx-post", "")
	assert.Contains(t, search, "for=", "a search stays with the tab's account")
	assert.Contains(t, customer.Post(search, "search", "hidden").Expect(http.StatusOK).Text(), "No matches")
	for range 101 { // A customer may make only 100 changes an hour.
		assert.Equal(t, "main", textOf(customer.Post(search, "search", "…acme"), "tbody a"))
	}
}

func TestOnlyAnOperatorIsToldToTryANewKeyOnTheCheckRoute(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "{plans: [{name: free}], accounts: [{name: acme, plan: free}]}")
	assert.Contains(t, textOf(q.SignIn("admin").Post("/console/accounts/acme/new-key", "name", "first"), "#command"), "/check")

	created := textOf(q.Customer("acme").Post("/portal/new-key", "name", "second"), "main")
	assert.Contains(t, created, "qlk_")
	assert.NotContains(t, created, "/check")
}
