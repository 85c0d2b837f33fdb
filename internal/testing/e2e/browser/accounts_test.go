package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestManagingAnAccount(t *testing.T) {
	server := serve(t)
	var others strings.Builder
	for n := range 50 {
		fmt.Fprintf(&others, "{name: other-%02d, plan: pro},", n)
	}
	server.Apply(t, "accounts: ["+others.String()+"]")
	tab := join(t, server.Link, "first@example.com")

	openSection(tab, "/console/accounts")
	tab.Follow(`[rel="next"]`)
	tab.WaitText("tbody th", "other-49")
	tab.Type(`[name="search"]`, "OTHER-1")
	tab.WaitText("tbody th", "other-10")
	tab.Follow("#sort-newest")
	tab.WaitText("tbody th", "other-19")
	tab.CheckAccessibility("accounts")
	tab.Type(`[name="search"]`, "nobody")
	tab.WaitContains("#results", "No matches")

	tab.Navigate(server.URL + "/console/accounts/acme")
	for range 4 {
		server.CheckRoute(t, secret, "POST /links")
	}
	tab.WaitText("#refusal-rate", "25%")
	tab.WaitContains("#by-rule", "hour 1 100%")
	assert.Contains(t, chrome.Eval[string](tab, `fetch(document.querySelector("#csv").href).then((file) => file.text())`), ",acme,,")

	openTab(tab, "activity")
	tab.WaitContains("#refusals", "hour POST /links by main")
	openTab(tab, "limits")
	tab.WaitContains("#rule-hour", "Blocked", "3 of 3 used", "fully available in")
	tab.Click("#rule-monthly .top-up")
	tab.Follow("#dialog #submit")
	tab.WaitContains("#rule-monthly", "Adjusted", "3 of 11 used")
	tab.Follow("#new-override")
	tab.Choose("#field-rule", "monthly")
	tab.Choose("#field-kind", "limit")
	tab.Type("#field-amount", "2,000")
	chrome.Eval[string](tab, `document.querySelector("#field-expires_at").value = "2090-01-15"`) // the keys to type differ by locale
	tab.CheckAccessibility("override-new")
	tab.Follow("#submit")
	tab.WaitContains("#rule-monthly", "3 of 2,001 used")
	tab.WaitContains("#overrides", "Top-up", "set to 2,000 until Jan 1")
	tab.CheckAccessibility("account")
	tab.Follow("#overrides li button")
	tab.WaitContains("#rule-monthly", "3 of 2,000 used")

	openSection(tab, "/console/try")
	tab.Type("#field-subject", "acme/main")
	tab.Follow("#submit")
	tab.WaitContains("#verdict", "200 OK", "hour Does not match", "monthly Allows: 1,997 left")
	tab.Type("#field-route", "POST /links")
	tab.Follow("#submit")
	tab.WaitContains("#verdict", "429 Too Many Requests", "hour Exceeded: 0 left", "names this route POST /links")
	tab.CheckAccessibility("try")

	openSection(tab, "/console/keys")
	tab.CheckAccessibility("keys")
	tab.Follow("tbody a")
	tab.Click("#range summary")
	tab.Follow("#range-90d")
	tab.WaitText("#allowed", "3")
	tab.CheckAccessibility("key")
	tab.Follow("#rule-hour .reset")
	tab.Follow("#submit")
	assert.Equal(t, http.StatusOK, server.CheckRoute(t, secret, "POST /links").Code)

	tab.Follow(`.breadcrumbs a[href$="/acme"]`)
	openTab(tab, "settings")
	tab.Follow("#change-plan")
	tab.Choose("#field-plan", "pro")
	tab.AllowConsoleError("status of 422")
	tab.Follow("#submit")
	tab.WaitContains("#problems", "monthly = 2,000", "will be deleted")
	tab.Follow("#submit")
	tab.WaitContains("#summary", "4 of 1,000 used")
	tab.Follow("#suspend")
	tab.CheckAccessibility("account-suspend")
	tab.Follow("#submit")
	assert.Equal(t, http.StatusForbidden, server.Check(t, secret).Code)
	tab.Follow(".resume")

	openTab(tab, "keys")
	tab.Follow("main tbody a")
	tab.Follow("#rotate")
	tab.Follow("#submit")
	rotated := tab.Text("#secret code")
	assert.Equal(t, http.StatusOK, server.Check(t, secret).Code, "within the overlap")
	assert.Equal(t, http.StatusOK, server.Check(t, rotated).Code)
	tab.Follow("#next")
	tab.Follow("#revoke")
	tab.Follow("#submit")
	assert.Equal(t, http.StatusUnauthorized, server.Check(t, rotated).Code)

	openSection(tab, "/console/audit")
	tab.WaitContains(".events li", "first@example.com revoked the key acme/main")
	tab.Type(`[name="search"]`, "first@")
	tab.WaitContains(".events", "Plan From basic To pro")
	tab.CheckAccessibility("audit")
}
