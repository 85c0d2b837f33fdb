package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestAListStaysLiveWhileItIsSearchedAndSorted(t *testing.T) {
	const search = `#list-search input`
	server := serve(t)
	server.Apply(t, strings.ReplaceAll(`
plans:
  - {name: LONG, prepaid: true, prices: [{each: $1}], rules: [{name: LONG, limit: 900000000000, window: month, per: key}]}
accounts:
  - {name: globex, display_name: Globex Corporation, plan: pro, billing_anchor: `+harness.MidmonthAnchor()+`, keys: [{name: production, secret: the-main-key-of-globex}, {name: staging, budget: 100}]}
  - {name: initech, plan: enterprise, suspended: true}
  - {name: LONG, display_name: LONG, plan: LONG, keys: [{name: LONG}]}`, "LONG", strings.Repeat("w", 64)))
	for range 4 {
		server.CheckRoute(t, secret, "POST /links")
		server.Check(t, "the-main-key-of-globex")
	}
	tab := join(t, server.Link, "first@example.com")
	openSection(tab, "/console/accounts")
	tab.WaitContains("tbody tr", "acme", "30% used", "25%", "Just now")
	tab.CheckAccessibility("list-accounts")

	tab.Type(search, "glob")
	harness.WaitFor(t, "the address", "/console/accounts?search=glob", tab.Path)
	server.Check(t, "the-main-key-of-globex")
	tab.WaitContains("tbody tr", "globex", "5 of 1,000")
	assert.Equal(t, 1, chrome.Eval[int](tab, `document.querySelectorAll("tbody tr").length`))

	tab.Press("x")
	tab.WaitContains("#results", "No matches")
	tab.WaitText("#stream-state", "Paused")
	assert.Equal(t, "globx", tab.Value(search), "the box kept its focus and its text")
	assert.Equal(t, "/console/accounts", tab.Path())

	tab.Type(search, "ac")
	tab.WaitText("#stream-state", "Live")
	tab.Follow(`#presets a[href*="near-quota"]`)
	assert.Equal(t, "/console/accounts?search=ac&show=near-quota", tab.Path())
	tab.WaitContains("#results", "Nothing is near a quota")
	tab.CheckAccessibility("list-empty-preset")
	for range 6 {
		server.Check(t, secret)
	}
	tab.WaitContains("tbody tr", "acme", "90% used", "Near limit")

	openSection(tab, "/console/keys")
	for _, first := range []string{"acme / main", "globex / staging"} {
		tab.TabTo("#sort-requests")
		tab.ExpectNavigation(func() { tab.Press("\r") })
		tab.WaitText("tbody a", first)
	}
	tab.CheckAccessibility("list-keys")

	server.Admin(t, http.MethodPatch, "/accounts/globex/keys/staging", `{"paused": true}`)
	tab.WaitContains("tbody tr", "Paused")
}

func TestASearchBoxThatArrivesWithTheFirstRowWorks(t *testing.T) {
	server := serve(t)
	server.Apply(t, "accounts: [{name: empty, plan: pro}]")
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/empty/keys")
	tab.WaitText("#stream-state", "Live")
	tab.WaitGone("#list-search")
	server.Apply(t, "accounts: [{name: empty, keys: [{name: first}, {name: second}]}]")
	tab.Type("#list-search input", "sec")
	tab.WaitText("tbody a", "second")
}
