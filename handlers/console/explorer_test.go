package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const accountPage = "/console/accounts/acme"

// startUnlimited starts an instance whose account is limited only on POST /links.
func startUnlimited(t *testing.T) *apptest.Instance {
	t.Helper()
	q := start(t)
	q.Apply("plans: [{name: basic, rules: [{name: links, limit: 2, window: 1h, counts: requests, routes: [POST /links]}]}]")
	return q
}

func byKeyWith(fields string) string {
	return `{"key": "the-main-key-of-acme", ` + fields + `}`
}

// storeUsage makes the pages show every check so far.
func storeUsage(q *apptest.Instance) {
	q.API("GET /usage", "").Expect(http.StatusOK)
}

func textsOf(elements *goquery.Selection) []string {
	return elements.Map(func(_ int, element *goquery.Selection) string {
		return strings.Join(strings.Fields(element.Text()), " ")
	})
}

func rowsOf(page apptest.Response, selector string) []string {
	return page.Find(selector + " tbody tr").Map(func(_ int, row *goquery.Selection) string {
		return strings.Join(textsOf(row.Children()), " | ")
	})
}

// follow opens the link that has that text within an element.
func follow(t *testing.T, visitor *apptest.Visitor, page apptest.Response, selector, text string) apptest.Response {
	t.Helper()
	link, found := page.Find(fmt.Sprintf("%s a:contains(%q)", selector, text)).Attr("href")
	require.True(t, found, "%s has no link %q", selector, text)
	return visitor.Get(link).Expect(http.StatusOK)
}

func TestRankingsFollowTheMetric(t *testing.T) {
	q := startUnlimited(t)
	q.Passes(3, byKeyWith(`"route": "POST /links", "cost": 5, "units": {"tokens": 600}`))
	q.Passes(4, byKeyWith(`"route": "GET /links/42", "units": {"bytes": 10}`))
	q.Passes(2, byKeyWith(`"units": {"tokens": 1}`))
	q.Passes(1, byKeyWith(`"route": "GET /<b>bold"`))
	storeUsage(q)

	viewer := q.SignIn("viewer")
	page := viewer.Get(keyPage)
	assert.Equal(t, []string{"Requests", "429 rate", "Points used", "Bytes", "Tokens"}, textsOf(page.Find("#totals .name")))
	assert.Equal(t, []string{"10", "10%", "17", "40", "1,202"}, textsOf(page.Find("#totals strong")))
	for metric, rows := range map[string][]string{
		"Requests":    {"GET /links/{id} | 4 | 0%", "POST /links | 3 | 33.3%", "No endpoint recorded | 2 | 0%", "GET /<b>bold | 1 | 0%"},
		"429 rate":    {"POST /links | 1 | 33.3%"},
		"Points used": {"POST /links | 10 | 33.3%", "GET /links/{id} | 4 | 0%", "No endpoint recorded | 2 | 0%", "GET /<b>bold | 1 | 0%"},
		"Tokens":      {"POST /links | 1,200 | 33.3%", "No endpoint recorded | 2 | 0%"},
	} {
		chosen := follow(t, viewer, page, "#totals", metric)
		assert.Equal(t, rows, rowsOf(chosen, "#by-endpoint"), metric)
		assert.Equal(t, []string{"links | 1 | 100%"}, rowsOf(chosen, "#by-rule"), metric)
		assert.Equal(t, metric, chartOf(t, chosen, "#chart").Layers[0].Label)
	}
}

func TestClicksAddFiltersThatTheCSVFollows(t *testing.T) {
	q := startUnlimited(t)
	q.Apply("accounts: [{name: globex, plan: basic, keys: [{name: main, secret: the-main-key-of-globex}]}]")
	q.Passes(3, byKeyWith(`"route": "POST /links", "labels": {"model": "=a&b:c"}, "units": {"tokens": 5}`))
	q.Passes(1, byKeyWith(`"route": "GET /other", "labels": {"model": "small"}`))
	q.Passes(5, `{"key": "the-main-key-of-globex", "route": "POST /links"}`)
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get("/console?range=7d")
	assert.Equal(t, []string{"globex/main | 5 | 60%", "acme/main | 4 | 25%"}, rowsOf(page, "#by-key"))
	page = follow(t, viewer, page, "#by-key", "acme/main")
	assert.Equal(t, keyPage+"?range=7d", page.Find("#open-narrowed").AttrOr("href", ""))
	page = follow(t, viewer, follow(t, viewer, page, "#by-label", "=a&b:c"), "#by-endpoint", "POST /links")
	assert.Equal(t, []string{"acme", "main", "POST /links", "=a&b:c"}, textsOf(page.Find("#filters strong")))
	assert.Equal(t, "3", page.Find("#requests").Text())

	file := viewer.Get(page.Find("#csv").AttrOr("href", "")).Body
	assert.Contains(t, file, "start,end,account,key,allowed,refused,cost,endpoint,labels.model,units.tokens\n")
	assert.Contains(t, file, ",acme,main,2,1,2,POST /links,'=a&b:c,10\n")

	page = follow(t, viewer, page, "#by-rule", "links")
	assert.Equal(t, []string{"Rate limited (429) 1"}, textsOf(page.Find("#totals a")))
	page = follow(t, viewer, follow(t, viewer, page, "#filters", "acme"), "#filters", "=a&b:c")
	assert.Equal(t, []string{"POST /links", "links"}, textsOf(page.Find("#filters strong")), "the key goes with its account")
	assert.Equal(t, []string{"globex | 3 | 75%", "acme | 1 | 25%"}, rowsOf(page, "#by-account"))
	assert.Equal(t, "9", follow(t, viewer, page, "#filters", "Clear all").Find("#requests").Text())
}

func TestTotalsAreComparedWithAsMuchOfThePeriodBefore(t *testing.T) {
	q := startUnlimited(t)
	q.Passes(4, byKey)
	q.Clock.Set("2026-03-10T12:40:00Z")
	q.Passes(50, byKey) // A day later, this time is still to come.
	q.Clock.Set("2026-03-11T12:30:00Z")
	q.Passes(2, byKey)
	q.Passes(3, byKeyWith(`"route": "POST /links"`))
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get(keyPage)
	assert.Equal(t, []string{"↑ 25% on the period before", "↑ from 0% on the period before"}, textsOf(page.Find("#totals .change")))
	assert.Equal(t, "Changes compare with Mar 9, 13:00 – Mar 10, 12:31.", page.Find("#compared-with").Text())
	assert.Zero(t, viewer.Get(keyPage+"?range=7d").Find(".change, #compared-with").Length(), "the week before has no request")

	const links = keyPage + "?range=1h&endpoint=POST+/links"
	q.Clock.Set("2026-03-11T13:59:00Z")
	assert.Equal(t, "Changes compare with Mar 11, 12:00 – 13:00.", viewer.Get(links).Find("#compared-with").Text())
	q.Clock.Set("2026-03-11T14:10:00Z")
	assert.Empty(t, viewer.Get(links).Find("#compared-with").Text(), "endpoints are kept by the hour, so 71 minutes would be compared with 120")

	// As many requests in 23.5 hours as in 23 are 2.1% fewer for their time.
	q.Clock.Set("2026-03-12T13:29:00Z")
	q.Passes(3, byKeyWith(`"route": "POST /links"`))
	storeUsage(q)
	page = viewer.Get(keyPage + "?endpoint=POST+/links")
	assert.Equal(t, "Changes compare with Mar 10, 14:00 – Mar 11, 13:00, scaled to the same length.", page.Find("#compared-with").Text())
	assert.Equal(t, "↓ 2.1% on the period before", page.Find("#metric-requests .change").Text())
}

func TestARankingSaysWhenItCoversOtherTimesThanTheTotals(t *testing.T) {
	q := startUnlimited(t)
	q.Passes(3, byKeyWith(`"route": "GET /early", "ip": "203.0.113.7"`))
	q.Clock.Set("2026-03-10T13:30:00Z")
	q.Passes(1, byKeyWith(`"route": "GET /late"`))
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get(keyPage + "?range=1h")
	assert.Equal(t, "1", page.Find("#requests").Text())
	assert.Equal(t, []string{"GET /early | 3 | 0%", "GET /late | 1 | 0%"}, rowsOf(page, "#by-endpoint"))
	assert.Equal(t, "For Mar 10, 12:00 – 13:31, since they are kept in whole hours", page.Find("#by-endpoint .ranking-period").Text())
	assert.Equal(t, "Estimated", page.Find("#by-address .badge").Text())
	assert.Equal(t, "For Mar 10, 00:00 – 13:31, since they are kept in whole days, for a week", page.Find("#by-address .ranking-period").Text())

	page = follow(t, viewer, page, "#by-endpoint", "GET /early")
	assert.Equal(t, "3", page.Find("#requests").Text())
	assert.Equal(t, "Mar 10, 12:00 – 13:31", page.Find("#usage-period").Text())
	assert.Contains(t, page.Find("#usage-note").Text(), "by the hour")

	assert.Zero(t, viewer.Get(keyPage).Find("#by-endpoint .ranking-period, #usage-note").Length(), "a day is whole hours")
}

func TestWhatTheUsageLacksIsNotShown(t *testing.T) {
	q := startUnlimited(t)
	viewer := q.SignIn("viewer")
	page := viewer.Get(accountPage)
	assert.Zero(t, page.Find("#rankings > *, #refusal-strip").Length())
	assert.Equal(t, "No requests in the last 24 hours", page.Find("#usage .chart-empty").Text())

	q.Passes(2, byKey)
	storeUsage(q)
	page = viewer.Get(accountPage + "?metric=unit:gone")
	assert.Equal(t, []string{"Keys"}, textsOf(page.Find("#rankings h2")))
	assert.Equal(t, []string{"Requests", "429 rate"}, textsOf(page.Find("#totals .name")))
	assert.Equal(t, "Requests", page.Find("#totals [aria-current] .name").Text())
}

func TestALongRankingIsFolded(t *testing.T) {
	q := startUnlimited(t)
	for n := range 203 {
		q.Passes(1, byKeyWith(fmt.Sprintf(`"route": "GET /%c/%c"`, 'a'+n/26, 'a'+n%26)))
	}
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get(keyPage + "?range=7d")
	rows := rowsOf(page, "#by-endpoint")
	require.Len(t, rows, 6)
	assert.Equal(t, "All others | 3 | 0%", rows[0])
	assert.Len(t, rowsOf(follow(t, viewer, page, "#by-endpoint", "Show 195 more"), "#by-endpoint"), 201)
}

func TestTheMostRateLimitedAreFoundAmongManyBusierKeys(t *testing.T) {
	q := startUnlimited(t)
	config := "accounts:\n  - name: busy\n    plan: basic\n    keys:\n"
	for n := range 205 {
		config += fmt.Sprintf("      - {name: k%[1]d, secret: the-key-number-%[1]d-of-busy}\n", n)
	}
	q.Apply(config)
	for n := range 205 {
		q.Passes(1, fmt.Sprintf(`{"key": "the-key-number-%d-of-busy"}`, n))
	}
	q.Apply("plans: [{name: basic, rules: [{name: closed, limit: 0, window: 1h}]}]")
	require.Zero(t, q.Passes(1, byKey))
	storeUsage(q)
	assert.Equal(t, []string{"acme/main | 1 | 100%"}, rowsOf(q.SignIn("viewer").Get("/console?metric=refused"), "#by-key"))
}

func TestOnlyTheLargestUnitsAreShown(t *testing.T) {
	q := startUnlimited(t)
	for n := range 20 {
		q.Clock.Advance(3 * time.Hour)
		q.Passes(1, byKeyWith(fmt.Sprintf(`"units": {"unit_%c": %d}`, 'a'+n, n+1)))
	}
	storeUsage(q)
	page := q.SignIn("viewer").Get(keyPage + "?range=7d")
	units := textsOf(page.Find("#totals .name"))[2:]
	require.Len(t, units, 18)
	assert.Equal(t, "Unit c", units[0])
	assert.Contains(t, page.Find("#usage").Text(), "Not shown: 2 smaller units.")
}
