package browser_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestAdviceOnAnOpenPageFollowsAGrantedTopUp(t *testing.T) {
	const originalReason = "It was over the limit of 10 requests a month per account."
	server := serve(t)
	operator := join(t, server.Link, "first@example.com")
	operator.Navigate(server.URL + "/console/accounts/acme")
	operator.Follow(".portal-link")
	customer := chrome.Open(t, operator.Text("#secret code"))
	customer.WaitText("h1", "Acme")
	operator.AddLatency(250 * time.Millisecond)
	customer.AddLatency(250 * time.Millisecond)

	for range 10 {
		server.Check(t, secret)
	}
	assert.Equal(t, http.StatusTooManyRequests, server.Check(t, secret).Code)
	customer.Click("#refusals summary")
	customer.WaitContains("#refusals", originalReason, "still rate limited", "Request more")
	customer.CheckAccessibility("portal-refused")
	customer.Follow("#refusals .advice a")
	customer.Type("#field-amount", "1,000")
	customer.Follow("#submit")
	customer.Follow("header nav a") // Overview
	customer.WaitContains("#answer", "Rate limited until", "1,000 more", "Waiting")
	customer.Click("#refusals summary")

	openSection(operator, "/console/requests")
	operator.Follow(".grant")
	customer.WaitText("#refusals .advice", originalReason+" Such a request passes now.")
	customer.WaitText("#left", "1,000 requests left")
	customer.WaitContains("#rule-monthly", "10 of 1,010 used")
	customer.CheckAccessibility("portal-topped-up")
	assert.Equal(t, http.StatusOK, server.Check(t, secret).Code)
}
