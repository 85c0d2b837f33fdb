package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestACustomerRunsOutAsksForMoreAndManagesKeys(t *testing.T) {
	server := serve(t)
	operator := join(t, server.Link, "first@example.com")
	openSection(operator, "/console/settings")
	operator.Type("#field-product_name", "Snip")
	operator.Upload("#field-logo", "logo.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32"><circle cx="16" cy="16" r="14" fill="teal"/></svg>`)
	operator.Type("#field-endpoints", "get /links/{slug}\n\n/files/*")
	operator.Follow("#submit")
	assert.Equal(t, "GET /links/{slug}\n/files/*", operator.Value("#field-endpoints"))
	operator.CheckAccessibility("settings")
	operator.Navigate(server.URL + "/console/accounts/acme")
	operator.Follow(".portal-link")

	customer := chrome.Open(t, operator.Text("#secret code"))
	customer.WaitText("h1", "Acme")
	customer.WaitText(".brand", "Snip")
	assert.Equal(t, 32, chrome.Eval[int](customer, `document.querySelector(".brand img").naturalWidth`))
	customer.CheckAccessibility("portal-empty")
	for range 11 {
		server.Check(t, secret)
	}
	customer.WaitContains("#answer", "0 requests left", "Rate limited until")
	customer.WaitContains("#causes", "1 of 11 requests (9.1%)", "The account hit 10 requests a month", "The plan “pro” allows 1,000")
	customer.CheckAccessibility("portal")

	customer.Follow("#remedy a")
	customer.Type("#field-amount", "1,000")
	customer.Type("#field-message", "We launch today.")
	customer.CheckAccessibility("portal-ask")
	customer.Follow("#submit")
	assert.Equal(t, "https://example.com/sales", chrome.Eval[string](customer, `document.querySelector("#plan-enterprise a").href`))
	customer.Follow("#plan-pro a")
	customer.Follow("#submit")

	openSection(operator, "/console/requests")
	operator.WaitContains("#results", "Move to the plan pro", "1,000 more (monthly quota)", "We launch today.")
	operator.CheckAccessibility("requests")
	operator.Follow(".decline")
	operator.Follow(".grant")
	customer.WaitContains("#requests", "Declined", "Granted")
	customer.WaitContains("#plans", "1,010", "adjusted for you, from 10")
	customer.CheckAccessibility("portal-plan")
	assert.Equal(t, http.StatusOK, server.Check(t, secret).Code)

	openSection(customer, "/portal/keys")
	customer.Follow("#new")
	customer.Type("#field-name", "staging")
	customer.Follow("#submit")
	customer.Follow("#next")
	customer.Follow("#edit")
	customer.Type("#field-budget", "1")
	customer.Follow("#submit")
	customer.Follow("#rotate")
	customer.CheckAccessibility("portal-rotate")
	customer.Follow("#submit")
	staging := customer.Text("#secret code")
	assert.Equal(t, http.StatusOK, server.Check(t, staging).Code)
	assert.Equal(t, http.StatusTooManyRequests, server.Check(t, staging).Code)

	holder := operator
	holder.Navigate(server.URL + "/portal")
	holder.CheckAccessibility("portal-sign-in")
	holder.Type("#field-key", staging)
	holder.Follow("#submit")
	holder.WaitContains("#cause-key\\:budget", "The account's owner can raise the key's budget")
	holder.WaitGone("#revoke")
	assert.NotContains(t, holder.Text("main"), "main")
	holder.CheckAccessibility("portal-key")

	customer.Follow("#next")
	customer.Follow("#revoke")
	customer.Follow("#submit")
	holder.WaitText("h1", "See your usage")
	openSection(customer, "/portal/keys")
	customer.WaitContains("#full", "Key limit reached", "counts until", "Rotate")
	customer.WaitGone("#new")
	customer.CheckAccessibility("portal-keys")
}
