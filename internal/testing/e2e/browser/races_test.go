package browser_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

const slowNetwork = 250 * time.Millisecond

// submitTwice double-clicks a button so that the server gets both submissions. It bypasses the
// page's own script, which would drop the second click.
func submitTwice(tab *chrome.Tab, button string) {
	tab.WaitVisible(button)
	chrome.Eval[bool](tab, `addEventListener("submit", (event) => event.stopPropagation(), true), true`)
	tab.DoubleClick(button)
}

func TestADoubleClickAndAReloadDoEachThingOnce(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.AddLatency(slowNetwork)
	entries := func() int { return strings.Count(string(server.Admin(t, http.MethodGet, "/audit", "")), `"actor"`) }

	for name, doubleClick := range map[string]func(string){"script": tab.DoubleClick, "server": func(button string) { submitTwice(tab, button) }} {
		before := entries()
		assertOneSecret := func() {
			doubleClick("#submit")
			shown := tab.Text("#secret code")
			tab.Reload()
			assert.Equal(t, shown, tab.Text("#secret code"))
			assert.Equal(t, http.StatusOK, server.Check(t, shown).Code)
		}

		tab.Navigate(server.URL + "/console/accounts/acme/new-key")
		tab.Type("#field-name", name)
		assertOneSecret()

		tab.Navigate(server.URL + "/console/accounts/acme/keys/" + name + "/rotate")
		tab.Choose("#field-overlap_seconds", "0")
		assertOneSecret()

		tab.Navigate(server.URL + "/console/accounts/acme/limits")
		tab.Click("#rule-monthly .top-up")
		doubleClick("#dialog #submit")
		tab.WaitText("#flash", "You added 1 to the quota monthly for this period.")
		tab.Reload()
		assert.Equal(t, before+3, entries(), name)
	}
	tab.WaitText("#rule-monthly .used", "4 of 12 used")
}

func TestInputDoesNotReachAButtonsReplacement(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme/keys/main/rotate")
	tab.Follow("#submit")
	chrome.Eval[bool](tab, `addEventListener("click", (event) => (window.ignored = event.defaultPrevented)), true`)
	tab.ClickAgain("#next")
	assert.True(t, chrome.Eval[bool](tab, "window.ignored"))
	tab.WaitVisible("#secret")

	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"overrides": [{"rule": "hour", "extra": 5}, {"rule": "monthly", "limit": 500}]}`)
	tab.Navigate(server.URL + "/console/accounts/acme/limits")
	tab.TabTo("#overrides li button")
	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"overrides": [{"rule": "monthly", "limit": 500}]}`)
	tab.WaitText("#overrides ul", "monthly set to 500 Remove")
	assert.False(t, chrome.Eval[bool](tab, `document.activeElement.matches("button")`))
}

func TestEachPortalTabStaysWithItsAccount(t *testing.T) {
	server := serve(t)
	server.Apply(t, "accounts: [{name: globex, plan: basic, keys: [{name: main, secret: the-main-key-of-globex}]}]")
	enter := func(tab *chrome.Tab, title string) *chrome.Tab {
		tab.AllowConsoleError("status of 403")
		tab.AddLatency(slowNetwork)
		tab.WaitText("h1", title)
		return tab
	}
	const refusal = "This page is for another account or key"

	live := enter(chrome.Open(t, portalLink(t, server, "acme")), "Acme")
	setHidden(live, true)
	list := enter(live.NewTab(server.URL+"/portal/keys"), "Keys")
	setHidden(list, true)
	form := enter(live.NewTab(server.URL+"/portal/keys/main/revoke"), "Revoke the key")
	newer := enter(live.NewTab(portalLink(t, server, "globex")), "globex")

	form.BringToFront()
	form.Follow("#submit")
	form.WaitText("h1", refusal)
	form.CheckAccessibility("portal-other-account")
	list.BringToFront()
	list.Follow("tbody a")
	list.WaitText("h1", refusal)
	live.BringToFront()
	setHidden(live, false)
	live.WaitText("h1", refusal)
	for _, key := range []string{secret, "the-main-key-of-globex"} {
		assert.Equal(t, http.StatusOK, server.Check(t, key).Code)
	}
	newer.BringToFront()
	newer.WaitText("#rule-monthly .remaining", "9 left")

	newer.Navigate(portalLink(t, server, "acme"))
	newer.WaitText("h1", "Acme")
	list.BringToFront()
	list.Reload()
	list.WaitText("h1", "main")
}

func portalLink(t *testing.T, server *harness.Instance, account string) string {
	t.Helper()
	return harness.Decode[struct{ URL string }](t, server.Admin(t, http.MethodPost, "/accounts/"+account+"/portal-links", "")).URL
}
