package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestTheDemosSpikeIsExplainedInFourClicksFromTheOverview(t *testing.T) {
	t.Parallel()
	server := harness.Serve("--demo").Start(t)
	tab := chrome.Open(t, server.Link)
	tab.WaitText(".stream-state", "Live")
	tab.Navigate(server.URL + "/console")
	tab.WaitText(".stream-state", "Live")
	tab.WaitVisible("#by-user tbody")
	tab.CheckAccessibility("overview")
	chrome.Eval[bool](tab, "window.neverReloaded = true")

	tab.Click("#peak")
	tab.WaitText("#totals [aria-current] .name", "429 rate")
	for _, step := range []struct{ ranking, leader, filter string }{
		{"#by-key", "sample-farms/sensors", "#filter-key"},
		{"#by-endpoint", "POST /observations", "#filter-endpoint"},
		{"#by-rule", "minute", "#filter-rule"},
	} {
		tab.WaitText(step.ranking+" tbody a", step.leader)
		if step.ranking == "#by-key" {
			tab.CheckAccessibility("overview-spike")
		}
		tab.Click(step.ranking + " tbody a")
		tab.WaitVisible(step.filter)
	}
	tab.WaitContains("#filters", "sample-farms", "sensors", "POST /observations", "minute")
	tab.CheckAccessibility("overview-cause")

	chrome.Eval[bool](tab, "history.back(), true")
	tab.WaitGone("#filter-rule")
	assert.True(t, chrome.Eval[bool](tab, "window.neverReloaded === true"))
	tab.Reload()
	tab.WaitContains("#filters", "sensors", "POST /observations")
	tab.Follow("#open-narrowed")
	tab.WaitText("h1", "sensors")

	tab.Navigate(server.URL + "/console?range=7d")
	tab.WaitText(".stream-state", "Live")
	tab.Drag("#chart .u-over", 0.3, 0.45)
	tab.WaitContains("#range-name", "–")
	assert.Regexp(t, `^/console\?from=[^&]+&to=[^&]+$`, tab.Path())

	tab.Navigate(server.URL + "/console?range=30d")
	tab.WaitText(".stream-state", "Live")
	tab.Hover("#chart .u-over")
	tab.WaitVisible("#chart .chart-tip")
	tab.Click("#chart .u-over")
	tab.WaitContains("#explorer figcaption", "One bar an hour")
	assert.Regexp(t, `^/console\?from=[^&]+T00%3A00%3A00Z&to=[^&]+$`, tab.Path())
}

func TestTheExplorerWorksByKeyboardAndStaysLive(t *testing.T) {
	server := serve(t)
	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"plan": "pro", "time_zone": "Asia/Tokyo"}`)
	for resource := range strings.FieldsSeq("links users teams domains tags") {
		checkWith(t, server, "GET /"+resource+"/42", map[string]int64{"tokens": 1200})
		checkWith(t, server, "DELETE /"+resource+"/42", nil)
	}
	server.Usage(t, "acme")
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme")
	tab.WaitText(".stream-state", "Live")
	press := func(selector string) {
		tab.TabTo(selector)
		tab.Press(kb.Enter)
	}

	press("#range summary")
	tab.CheckAccessibility("range-picker")
	tab.Choose("#range-tz", "Europe/Berlin")
	checkWith(t, server, "PUT /while-choosing", nil)
	tab.WaitText("#requests", "11")
	assert.Equal(t, "Europe/Berlin", tab.Value("#range-tz"), "a live update leaves the open picker alone")
	tab.ExpectNavigation(func() { press("#apply-zone") })
	press("#range summary")
	tab.ExpectNavigation(func() { press("#range-7d") })
	tab.WaitText("#range summary", "Range: Last 7 days Europe/Berlin")
	tab.WaitText(".stream-state", "Live")

	press("#chart-table")
	tab.WaitVisible("#steps")
	press("#by-endpoint-fold")
	checkWith(t, server, "PUT /while-expanded", nil)
	tab.WaitContains("#by-endpoint", "PUT /while-expanded", "Show fewer")
	assert.Equal(t, "by-endpoint-fold", chrome.Eval[string](tab, "document.activeElement.id"))
	tab.CheckAccessibility("explorer-table")

	tab.Click("#range summary")
	tab.Press(kb.Escape)
	tab.WaitGone("#range-7d")

	for button, zone := range map[string]string{"#apply-range": "Asia/Tokyo", "#apply-zone": "America/Chicago"} {
		tab.Navigate(server.URL + "/console/accounts/acme?range=7d&tz=UTC")
		tab.Click("#range summary")
		tab.Choose("#range-tz", zone)
		// The keys to type differ by locale.
		chrome.Eval[string](tab, `document.querySelector("#range-from").value = "2026-03-01", document.querySelector("#range-through").value = "2026-03-07"`)
		tab.Follow(button)
		tab.WaitText("#range summary", "Range: Mar 1 – Mar 7, 2026 "+zone)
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

	tab := chrome.Open(t, portalLink(t, server, "acme")+"?next=/portal/usage")
	tab.WaitContains("#totals", "Other units")
	tab.Click(`#totals [id$="wwwb"]`)
	tab.WaitContains("#by-endpoint thead", "wwwb")
	tab.Click("#by-endpoint tbody a")
	tab.WaitVisible("#filter-endpoint")
	tab.CheckAccessibility("explorer-extreme")
	tab.SetViewport(375, chrome.Dark)
	assert.Empty(t, chrome.Eval[[]string](tab, overflowingElementsJS))
}

func TestAChartsTooltipNamesTheTimeThatABarCoversInThePagesZone(t *testing.T) {
	server := serve(t)
	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"time_zone": "Europe/Berlin"}`)
	tab := chrome.Open(t, portalLink(t, server, "acme")+"?next=/portal/usage")
	tab.WaitVisible("#chart")
	tab.WaitText(".stream-state", "Live")
	setHidden(tab, true) // An update would replace the series.

	// The series has the three days around 29 March 2026 in Berlin, when the clocks go forward.
	chrome.Eval[bool](tab, `(() => {
		const starts = ["03-27T23", "03-28T23", "03-29T22"].map((hour) => Date.parse("2026-" + hour + ":00Z") / 1000);
		const layers = [{ label: "Requests", tone: "neutral", values: [1, 2, 3] }];
		document.getElementById("chart").setAttribute("series", JSON.stringify({ step: 86400, starts, from: starts[0], to: starts[2] + 86400, layers }));
		return true;
	})()`)
	tab.Hover("#chart .u-over")
	tab.WaitContains("#chart .chart-tip", "Mar 29, 2026, 00:00", "Mar 30, 2026, 00:00", "Requests: 2")
}
