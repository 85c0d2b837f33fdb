package console_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/web/ui"
)

func chartOf(t *testing.T, page apptest.Response, selector string) (chart ui.Chart) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(page.Find(selector).AttrOr("series", "")), &chart))
	return chart
}

func TestTheAddressChoosesTheRangeAndTheZone(t *testing.T) {
	q := startUnlimited(t)
	q.Apply("accounts: [{name: acme, time_zone: America/New_York, billing_anchor: 2026-01-05}]")
	q.Passes(1, byKey)
	q.Clock.Set("2026-03-10T12:20:30Z") // The clocks went forward on 8 March.
	storeUsage(q)
	viewer := q.SignIn("viewer")

	for address, want := range map[string][]string{
		keyPage:                                         {"Last 24 hours", "America/New_York", "Mar 9, 09:00 – Mar 10, 08:21"},
		keyPage + "?range=forever":                      {"Last 24 hours", "America/New_York", "Mar 9, 09:00 – Mar 10, 08:21"},
		keyPage + "?range=1h&tz=asia/tokyo":             {"Last hour", "Asia/Tokyo", "Mar 10, 20:21 – 21:21"},
		keyPage + "?range=7d":                           {"Last 7 days", "America/New_York", "Mar 4, 00:00 – Mar 10, 08:21"},
		keyPage + "?range=period":                       {"Current billing period", "America/New_York", "Mar 5, 00:00 – Mar 10, 08:21"},
		keyPage + "?range=last-period":                  {"Previous billing period", "America/New_York", "Feb 5 – Mar 4, 2026"},
		keyPage + "?from=2026-03-07&through=2026-03-08": {"Mar 7 – Mar 8, 2026", "America/New_York", "Mar 7 – Mar 8, 2026"},
		keyPage + "?from=2026-03-08&through=2026-03-07": {"Mar 7 – Mar 8, 2026", "America/New_York", "Mar 7 – Mar 8, 2026"},
		keyPage + "?from=7.3.2026&to=2026-03-08":        {"Mar 7, 2026", "America/New_York", "Mar 7, 2026"},
		"/console?range=last-period":                    {"Previous month", "UTC", "Feb 1 – Feb 28, 2026"},
		"/console?range=90d":                            {"Last 90 days", "UTC", "Dec 11, 2025, 00:00 – Mar 10, 2026, 12:21"},
	} {
		page := viewer.Get(address)
		assert.Equal(t, want, textsOf(page.Find("#range-name, #range-zone, #usage-period")), address)
		assert.Equal(t, want[1], page.Find("main").AttrOr("data-time-zone", ""), address)
		assert.Zero(t, page.Find("#usage-note").Length(), address)
	}
	assert.Equal(t, "Current billing period", q.Customer("acme").Get("/portal").Find("#range-name").Text())

	for query, note := range map[string]string{
		"from=1999-01-01": "History does not reach back as far as the range.",
		"from=2026-03-01T10:05:00Z&to=2026-03-01T10:20:00Z": "Usage history is not detailed enough for this range",
		"from=2031-01-01&through=2031-01-02":                "History has nothing for this range.",
		"from=2001-01-01&through=2001-01-02":                "History has nothing for this range.",
	} {
		assert.Contains(t, viewer.Get(keyPage+"?"+query).Find("#usage-note").Text(), note, query)
	}
	assert.Equal(t, "Jan 1 – Jan 2, 2031", viewer.Get(keyPage+"?from=2031-01-01&through=2031-01-02").Find("#usage-period").Text())
	for query, cause := range map[string]string{
		"tz=Mars/Olympus":               "is not a time zone",
		"from=01/02/2026":               "could have the day or the month first",
		"from=2026-03-02&to=2026-03-01": "must start before it ends",
	} {
		assert.Contains(t, viewer.Get(keyPage+"?"+query).Expect(http.StatusUnprocessableEntity).Text(), cause)
	}
}

func TestDailyBarsFollowTheAccountsZone(t *testing.T) {
	for zone, day := range map[string]struct{ lastSecond, start, end string }{
		"Asia/Tokyo":     {"2026-03-29T14:59:59Z", "2026-03-28T15:00:00Z", "2026-03-29T15:00:00Z"},
		"Asia/Kathmandu": {"2026-03-29T18:14:59Z", "2026-03-28T18:15:00Z", "2026-03-29T18:15:00Z"},
		"Europe/Berlin":  {"2026-03-29T21:59:59Z", "2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"}, // The clocks go forward.
	} {
		t.Run(zone, func(t *testing.T) {
			q := startUnlimited(t)
			q.Apply("accounts: [{name: acme, time_zone: " + zone + "}]")
			q.Clock.Set(day.start)
			q.Passes(1, byKey)
			q.Clock.Set(day.lastSecond)
			q.Passes(2, byKey)
			q.Clock.Set(day.end)
			q.Passes(4, byKey)
			storeUsage(q)

			viewer := q.SignIn("viewer")
			for _, query := range []string{"?range=30d", "?range=90d"} {
				assert.Contains(t, viewer.Get(keyPage+"/usage.csv"+query).Body, day.start+","+day.end+",acme,main,3,0,3\n")
				page := viewer.Get(keyPage + query)
				assert.Equal(t, zone, page.Find("#range-zone").Text())
				assert.NotContains(t, page.Text(), "from midnight")
			}

			// Everyone's usage is not split at an account's midnight, so only whole hours can add up to its days.
			chosen := "&tz=" + zone
			assert.Contains(t, viewer.Get("/console?range=90d"+chosen).Text(), "One bar a day, from midnight in UTC")
			if zone == "Asia/Kathmandu" {
				assert.Contains(t, viewer.Get("/console?range=30d"+chosen).Text(), "One bar a day, from midnight in UTC")
			} else {
				assert.Contains(t, viewer.Get("/console/usage.csv?range=30d"+chosen).Body, day.start+","+day.end+",,,3,0,3\n")
			}
		})
	}
}
