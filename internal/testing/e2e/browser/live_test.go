package browser_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// setHidden tells a page whether its tab is hidden, since a headless browser treats every tab as
// visible.
func setHidden(tab *chrome.Tab, hidden bool) {
	chrome.Eval[bool](tab, `Object.defineProperty(document, "hidden", { value: `+strconv.FormatBool(hidden)+`, configurable: true });
		document.dispatchEvent(new Event("visibilitychange"))`)
}

func TestAPageSaysWhenItsStreamIsLostAndHoldsNoneWhileHidden(t *testing.T) {
	t.Parallel()
	stores, address := harness.NewStores(t), testenv.FreeAddress(t)
	server, peer := stores.Serve("--listen", address).Start(t), stores.Serve().Start(t)
	server.Apply(t, "{plans: [{name: free}], accounts: [{name: acme, plan: free, keys: [{name: main, secret: "+secret+"}]}]}")
	server.Admin(t, http.MethodPatch, "/accounts/acme/keys/main", `{"expires_at": "2090-01-01T00:00:00Z"}`)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("net::ERR_")
	tab.SetTimeZone("Asia/Tokyo")
	tab.Navigate(server.URL + "/console/audit")
	tab.WaitContains("#results time", "GMT+9") // A page without a range uses the viewer's zone.
	tab.Navigate(server.URL + "/console/accounts/acme/keys/main?tz=Europe/Berlin")
	tab.WaitContains(".page-head", "valid until Jan 1, 2090, 01:00 GMT+1")
	tab.WaitText(".stream-state", "Live")

	require.NoError(t, server.Stop())
	tab.WaitContains(".stream-state", "Connection lost")
	peer.Check(t, secret)
	chrome.Eval[bool](tab, `window.streams = [], Boolean(window.EventSource = class extends EventSource {
		constructor(url) { super(url); streams.push(this); }
	})`)
	stores.Serve("--listen", address).Start(t)
	tab.WaitText(".stream-state", "Live")
	tab.WaitText("#allowed", "1")

	openStreams := func() int {
		return chrome.Eval[int](tab, "streams.filter((stream) => stream.readyState !== EventSource.CLOSED).length")
	}
	setHidden(tab, true)
	assert.Zero(t, openStreams())
	tab.WaitText(".stream-state", "Paused")
	peer.Check(t, secret)
	setHidden(tab, false)
	assert.Equal(t, 1, openStreams())
	tab.WaitText("#allowed", "2")
}

func TestAChangeThroughOneInstanceShowsOnAllOfAnothersPage(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server, peer := stores.Serve().Start(t), stores.Serve().Start(t)
	server.Apply(t, "{plans: [{name: free}, {name: pro}], accounts: [{name: acme, plan: free, keys: [{name: main}]}]}")
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme/keys/main")
	tab.WaitContains("#page-head", "Active", "Plan free", "Rotate", "Live")
	customer := chrome.Open(t, portalLink(t, server, "acme"))
	customer.WaitText("h1", "acme")

	peer.Admin(t, http.MethodPatch, "/accounts/acme", `{"plan": "pro", "display_name": "Acme Inc."}`)
	peer.Admin(t, http.MethodDelete, "/accounts/acme/keys/main", "")
	tab.WaitContains("#page-head", "Revoked", "Plan pro", "Live")
	tab.WaitGone("#rotate")
	tab.WaitGone("#revoke")
	customer.WaitContains("#page-head", "Acme Inc.", "Plan pro")
}
