package main

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func customerEvent(change string, seconds int, email string) string {
	return event("customer."+change, seconds, fmt.Sprintf(`{"id": "cus_1", "object": "customer", "name": "Acme, Inc.", "email": %q}`, email))
}

func TestACustomerGetsOneAccountWithItsLatestDetails(t *testing.T) {
	f := start(t)
	created := customerEvent("created", 0, "ann@example.com")
	f.deliverAtOnce(created, created, customerEvent("updated", 0, "Bo@example.com"), payment("pi_1", 500, "usd"))
	f.deliver(created)
	account := f.account("cus_1")
	assert.Equal(t, []string{"cus_1", "Acme, Inc.", "free"}, []string{account.Name, account.DisplayName, account.Plan})
	assert.Equal(t, []string{"bo@example.com"}, account.Emails)

	f.API("PATCH /accounts/cus_1", `{"name": "acme", "emails": ["bo@example.com", "ops@example.com"]}`).Expect(http.StatusOK)
	f.deliver(customerEvent("updated", 9, "cy@example.com"), customerEvent("updated", 5, "late@example.com"))
	assert.Equal(t, []string{"ops@example.com", "cy@example.com"}, f.account("cus_1").Emails)
	assert.Empty(t, f.log.String())

	f.deliver(customerEvent("updated", 10, "not an address"))
	assert.Contains(t, f.log.String(), "must be an email address")
	f.deliver(customerEvent("updated", 11, ""))
	assert.Equal(t, []string{"ops@example.com"}, f.account("cus_1").Emails)
	assert.Len(t, f.accounts(""), 1)
}

func TestAnExistingAccountIsFoundByItsExternalID(t *testing.T) {
	f := start(t)
	f.API("POST /accounts", `{"name": "acme", "plan": "pro", "external_id": "cus_1", "metadata": {"crm": "7"}}`).Expect(http.StatusCreated)
	f.deliver(customerEvent("created", 0, "ann@example.com"))
	account := f.account("cus_1")
	assert.Equal(t, []string{"acme", "pro", "7"}, []string{account.Name, account.Plan, account.Metadata["crm"]})
}

func TestMetadataNamesTheExternalID(t *testing.T) {
	f := start(t)
	f.deliver(
		event("customer.created", 0, `{"id": "cus_1", "name": "Acme, Inc.", "metadata": {"external_id": "org_42"}}`),
		event("payment_intent.succeeded", 1, `{"id": "pi_1", "customer": "cus_1", "amount_received": 500, "currency": "usd",
			"metadata": {"purpose": "credit", "external_id": "org_42"}}`),
	)
	assert.Equal(t, "Acme, Inc.", f.account("org_42").DisplayName)
	assert.Contains(t, f.API("GET /accounts/cus_1/balance", "").Body, `"balance":5000000`)
	assert.Len(t, f.accounts(""), 1)
}
