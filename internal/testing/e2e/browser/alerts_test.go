package browser_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestAnOperatorIsAlertedToAUsedUpQuotaAndBillsTheCustomer(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusGone)
		} else if r.URL.Path != "/hooks" {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(receiver.Close)
	server := harness.NewStores(t).Serve("--allow-private-webhooks").Start(t)
	server.Apply(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 10, window: month}]}]
accounts: [{name: acme, plan: basic, billing_anchor: `+harness.MidmonthAnchor()+`, keys: [{name: main, secret: `+secret+`}]}]`)

	tab := join(t, server.Link, "first@example.com")
	openSection(tab, "/console/events")
	tab.Follow("#thresholds")
	tab.Type("#field-quota_thresholds", "50%, 100%")
	tab.CheckAccessibility("thresholds")
	tab.Follow("#submit")
	tab.Follow("#webhooks")
	tab.Follow("#new")
	tab.Type("#field-name", "desk")
	tab.Type("#field-url", receiver.URL+"/gone")
	tab.Follow("#submit")
	tab.WaitContains("#secret code", "whsec_")
	tab.Follow("#next")
	tab.Follow(".test")
	tab.WaitVisible("#enable")
	tab.CheckAccessibility("webhook-disabled")
	tab.Follow("#enable")
	tab.Type("#field-url", receiver.URL+"/hoks")
	tab.Click("#field-disabled")
	tab.Follow("#submit")

	server.Admin(t, http.MethodPost, "/accounts/acme/requests", `{"rule": "monthly", "amount": 500, "message": "We launch today."}`)
	tab.WaitContains("#results", "Retrying", "The answer was 404 Not Found", "Planned for")
	tab.CheckAccessibility("webhook")
	tab.Follow("#edit")
	tab.Type("#field-url", receiver.URL+"/hooks")
	tab.Follow("#submit")
	tab.Follow(".test")
	tab.WaitContains("#results li", "A test of the webhook desk", "Delivered")
	for range 11 {
		server.Check(t, secret)
	}
	tab.WaitContains("#results li", "Used up the monthly quota", "Delivered")
	tab.Follow(`.breadcrumbs a[href="/console/webhooks"]`)
	tab.WaitContains("#results", "Working")
	tab.CheckAccessibility("webhooks")
	openSection(tab, "/console/events")
	tab.WaitContains("#results", "Reached 50% of the monthly quota", "10 of 10", "We launch today.")
	tab.CheckAccessibility("events")

	openSection(tab, "/console/accounts")
	tab.Follow("#billing")
	tab.CheckAccessibility("billing")
	assert.Contains(t, chrome.Eval[string](tab, `{
		const button = document.querySelector("#csv"), download = new XMLHttpRequest();
		download.open("GET", button.form.action + "?" + new URLSearchParams(new FormData(button.form, button)), false);
		download.send();
		download.responseText}`), "Z,10,1,10,10,10")

	tab.Navigate(server.URL + "/console/accounts/acme/activity")
	tab.WaitContains("#events", "Used up the monthly quota")
	tab.CheckAccessibility("account-events")
	tab.Follow(".portal-link")
	tab.Navigate(tab.Text("#secret code"))
	tab.WaitText("#left", "0 requests left")
	openSection(tab, "/portal/events")
	tab.WaitContains("#results", "Used up the monthly quota", "Requested 500 more (monthly quota)")
	tab.CheckAccessibility("portal-events")
}
