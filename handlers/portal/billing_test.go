package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestACustomerReadsTheirStatementsWithoutOperatorsDetails(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: free}
  - {name: wallet, prepaid: true, prices: [{each: $2}], rules: [{name: tried, limit: 1, window: month, mode: shadow}]}
accounts: [{name: acme, plan: wallet, external_id: cus_1}, {name: other, plan: free}]`)
	q.API("POST /accounts/acme/credits", `{"id": "pi_1", "amount": "$10", "note": "Card payment"}`).Expect(http.StatusCreated)
	q.Passes(3, `{"account": "acme"}`)
	q.Clock.Set("2026-04-10T12:00:00Z")

	customer := q.Customer("acme")
	current := customer.Get("/portal/billing").Expect(http.StatusOK)
	assert.Contains(t, current.Text(), "Card payment")
	march := customer.Get(current.Find("#periods a").AttrOr("href", "")).Text()
	assert.Contains(t, march, "Spend $6 Paid from the balance -$6 Not paid from the balance $0")
	assert.Contains(t, march, "At the end $4 This statement is final")

	inexact := q.Customer("other").Get("/portal/billing").Text()
	assert.Contains(t, inexact, "The figures may be off by a few requests.")
	assert.NotRegexp(t, "cus_1|pi_1|tried|Redis|Not exact", march+inexact)
}
