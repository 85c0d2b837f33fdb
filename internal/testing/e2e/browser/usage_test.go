package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// checkWith sends a check of acme's key with a route and units, which may be empty.
func checkWith(t *testing.T, server *harness.Instance, route string, units map[string]int64) {
	t.Helper()
	_, err := server.TryPost(t.Context(), "/check", struct {
		Key   string           `json:"key"`
		Route string           `json:"route,omitempty"`
		Units map[string]int64 `json:"units,omitempty"`
	}{secret, route, units})
	require.NoError(t, err)
}

func TestOpenedEndpointsStayOpenOnALivePage(t *testing.T) {
	server := serve(t)
	server.Apply(t, "plans: [{name: basic, rules: [{name: hour, limit: 3, window: 1h, algorithm: sliding_log, routes: [POST /links]}]}]")
	for resource := range strings.FieldsSeq("links users teams domains tags folders events") {
		checkWith(t, server, "GET /"+resource+"/42", nil)
		checkWith(t, server, "DELETE /"+resource+"/42", nil)
	}
	for range 5 {
		checkWith(t, server, "POST /links", map[string]int64{"tokens": 1200})
		checkWith(t, server, "", nil)
	}
	server.Usage(t, "acme")

	tab := join(t, server.Link, "first@example.com")
	for name, url := range map[string]string{
		"account": server.URL + "/console/accounts/acme",
		"key":     server.URL + "/console/accounts/acme/keys/main?range=30d",
		"portal":  portalLink(t, server, "acme"),
	} {
		tab.Navigate(url)
		tab.WaitContains("#endpoints-fold", "more")
		tab.CheckAccessibility("endpoints-" + name)
		tab.Follow("#endpoints-fold")
		tab.WaitText(".stream-state", "Live")
		checkWith(t, server, "PUT /"+name, nil)
		tab.WaitContains("#endpoints", "PUT /"+name, "Show fewer")
	}
}

func TestLongEndpointsAndManyUnitsFitAPhone(t *testing.T) {
	server := serve(t)
	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"plan": "enterprise"}`)
	for n := range 18 {
		unit := fmt.Sprintf("%s%c", strings.Repeat("w", 1+n%2*30), 'a'+n)
		checkWith(t, server, "GET /"+strings.Repeat("WWWWW/", 40*(n%2)), map[string]int64{unit: 1_000_000_000_000})
	}
	server.Usage(t, "acme")

	tab := chrome.Open(t, portalLink(t, server, "acme"))
	tab.WaitContains("#endpoints", "Other units")
	tab.CheckAccessibility("endpoints-extreme")
	tab.SetViewport(375, chrome.Dark)
	assert.Empty(t, chrome.Eval[[]string](tab, overflowingElementsJS))
}

func TestAChartsTooltipNamesTheTimeThatABarCovers(t *testing.T) {
	server := serve(t)
	tab := chrome.Open(t, portalLink(t, server, "acme"))
	tab.WaitVisible("#chart")
	tab.SetTimeZone("Europe/Berlin")
	tab.Reload()
	tab.WaitText(".stream-state", "Live")
	setHidden(tab, true) // An update would replace the series.

	// The series has the three days around 29 March 2026 in Berlin, when the clocks go forward.
	chrome.Eval[bool](tab, `(() => {
		const chart = document.getElementById("chart");
		const starts = ["03-27T23", "03-28T23", "03-29T22"].map((hour) => Date.parse("2026-" + hour + ":00Z") / 1000);
		const days = { step: 86400, starts, from: starts[0], to: starts[2] + 86400, passed: [1, 2, 3], stopped: [0, 0, 0] };
		chart.setAttribute("series", JSON.stringify({ ...JSON.parse(chart.getAttribute("series")), ...days }));
		return true;
	})()`)
	chrome.Eval[bool](tab, `(() => {
		const plot = document.querySelector("#chart .u-over");
		const { x, y, width, height } = plot.getBoundingClientRect();
		const middle = { clientX: x + width / 2, clientY: y + height / 2, movementX: 1 };
		return ["mouseenter", "mousemove"].every((type) => plot.dispatchEvent(new MouseEvent(type, middle)));
	})()`)
	tab.WaitContains(".chart-tip", "Mar 29, 00:00", "Mar 30, 00:00", "2 allowed")
}

func TestAPlansPageShowsTheRefusalsWithoutAnAccount(t *testing.T) {
	server := serve(t)
	server.Apply(t, "plans: [{name: public, anonymous: true, rules: [{name: hour, limit: 0, window: 1h, per: ip}]}]")
	for _, check := range []map[string]string{
		{"ip": "203.0.113.7", "route": "GET /search"},
		{"ip": "2001:db8:1234:5678:9abc:def0:1234:5678", "user": strings.Repeat("W", 128)},
	} {
		_, err := server.TryPost(t.Context(), "/check", check)
		require.NoError(t, err)
		server.Admin(t, http.MethodGet, "/plans/public/usage", "")
	}

	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/public")
	tab.WaitContains("#refusals", "from 203.0.113.7", "by user WWW")
	tab.CheckAccessibility("plan-refusals")
	tab.SetViewport(375, chrome.Dark)
	assert.Empty(t, chrome.Eval[[]string](tab, overflowingElementsJS))
}
