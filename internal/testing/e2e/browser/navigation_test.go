package browser_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

const selectedResult = "#palette [aria-selected=true]"

func openSearch(tab *chrome.Tab) {
	tab.PressWithControl("k")
	tab.WaitVisible("#palette-input:focus")
}

func TestTheSearchWorksByKeyboardAlone(t *testing.T) {
	server := serve(t)
	server.Apply(t, `accounts: [{name: acme-labs, display_name: Müller, plan: pro, suspended: true, emails: [ada@example.org], keys: [{name: ci, paused: true}]}]`)
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme/keys/main")
	tab.WaitText(".stream-state", "Live")

	tab.TabTo("#open-search")
	tab.Press(kb.Enter)
	tab.WaitVisible("#palette-input:focus")
	tab.CheckAccessibility("search-empty")
	tab.Press("acme")
	tab.WaitContains("#palette-status", "4 results")
	tab.Press(kb.ArrowUp)
	tab.WaitContains(selectedResult, "acme-labs / ci", "Paused")
	tab.Press(kb.ArrowDown + kb.ArrowDown)
	tab.WaitContains(selectedResult, "Müller", "Suspended")
	tab.CheckAccessibility("search-results")

	server.Admin(t, "PATCH", "/accounts/acme/keys/main", `{"paused": true}`)
	tab.WaitContains("#page-head", "Paused")
	assert.Equal(t, "acme", tab.Value("#palette-input:focus"), "a live update leaves the search alone")
	tab.Press(kb.Escape)
	tab.WaitVisible("#open-search:focus")
	harness.WaitUntil(t, "the text to be cleared", func() bool { return chrome.Eval[bool](tab, `!document.getElementById("palette-input").value`) })

	openSearch(tab)
	tab.Press("ADA@")
	tab.WaitContains(selectedResult, "Email ada@example.org")
	tab.ExpectNavigation(func() { tab.Press(kb.Enter) })
	assert.Equal(t, "/console/accounts/acme-labs", tab.Path())

	openSearch(tab)
	tab.Press(secret)
	tab.WaitContains(selectedResult, "acme / main", "a secret of this key")
	assert.NotContains(t, chrome.Eval[string](tab, `performance.getEntriesByType("resource").map((r) => r.name).join()`), "the-main")
	tab.ExpectNavigation(func() { tab.Press(kb.Enter) })
	assert.Equal(t, "/console/accounts/acme/keys/main", tab.Path())
}

func TestEnterOpensTheResultOfWhatWasTyped(t *testing.T) {
	server := serve(t)
	server.Apply(t, strings.ReplaceAll(`accounts: [{name: LONG, display_name: LONG, plan: pro, keys: [{name: LONG, paused: true}]}]`, "LONG", strings.Repeat("E", 64)))
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/search")
	tab.Type("#palette-input", "e")
	tab.WaitContains("#palette-results", "acme", "Events")
	tab.CheckAccessibility("search-page")

	tab.AddLatency(300 * time.Millisecond)
	tab.ExpectNavigation(func() { tab.Press("vents" + kb.Enter) })
	assert.Equal(t, "/console/events", tab.Path())
}

func TestTheSearchSurvivesAnEndedSessionAndAStoppedServer(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	openSection(tab, "/console/tokens")
	tab.NewTab(server.URL + "/console/tokens").Follow("#sign-out")
	tab.BringToFront()
	openSearch(tab)
	tab.ExpectNavigation(func() { tab.Press("a") })
	tab.Type("#field-email", "first@example.com")
	tab.Type("#field-password", password)
	tab.Follow("#submit")
	assert.Equal(t, "/console/tokens", tab.Path())

	tab.AllowConsoleError("ERR_CONNECTION_REFUSED")
	tab.AllowConsoleError("htmx:")
	require.NoError(t, server.Stop())
	openSearch(tab)
	tab.Press("a")
	tab.WaitContains("#palette-status", "did not answer")
}

func TestOnAPhoneTheHeaderIsOneRowWithAMenu(t *testing.T) {
	const headerHeightJS = `document.querySelector("header").offsetHeight`
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme/keys/main")
	tab.WaitText(".stream-state", "Live")
	tab.SetViewport(375, chrome.Dark)
	assert.Less(t, chrome.Eval[int](tab, headerHeightJS), 60)

	tab.Click("#open-menu")
	server.Admin(t, "POST", "/accounts/acme/requests", `{"plan": "pro"}`)
	tab.WaitContains(`#menu:popover-open [aria-label="Customers"]`, "Approvals 1")
	tab.CheckAccessibility("menu")
	tab.SetViewport(375, chrome.Dark)
	openSection(tab, "/console/requests")
	tab.Click("#open-search")
	tab.Click("#close-palette")
	tab.WaitGone("#palette-input")

	tab.Navigate(portalLink(t, server, "acme"))
	tab.TabTo("#open-menu")
	assert.Less(t, chrome.Eval[int](tab, headerHeightJS), 60)
	tab.Press(kb.Enter + kb.Tab)
	tab.WaitVisible("#menu:popover-open a[aria-current]:focus")
	tab.CheckAccessibility("portal-menu")
}
