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

func endpointRows(page apptest.Response) []string {
	return page.Find("#endpoints tr").Map(func(_ int, row *goquery.Selection) string {
		return strings.Join(textsOf(row.Children()), " | ")
	})
}

func TestEndpointsAreListedLargestFirstAndAddUp(t *testing.T) {
	q := startUnlimited(t)
	q.Passes(3, byKeyWith(`"route": "POST /links", "cost": 5, "units": {"tokens": 600}`))
	q.Passes(4, byKeyWith(`"route": "GET /links/42", "units": {"bytes": 10}`))
	q.Passes(2, byKeyWith(`"units": {"tokens": 1}`))
	q.Passes(1, byKeyWith(`"route": "GET /<b>bold"`))
	storeUsage(q)

	viewer := q.SignIn("viewer")
	for _, path := range []string{accountPage, keyPage, keyPage + "?range=24h", keyPage + "?range=7d", keyPage + "?range=90d"} {
		assert.Equal(t, []string{
			"Endpoint | Allowed | Refused (429) | Cost | bytes | tokens",
			"GET /links/{id} | 4 | 0 | 4 | 40 | 0",
			"POST /links | 2 | 1 | 10 | 0 | 1,200",
			"Unknown because no route was recorded | 2 | 0 | 2 | 0 | 2",
			"GET /<b>bold | 1 | 0 | 1 | 0 | 0",
			"Total | 9 | 1 | 17 | 40 | 1,202",
		}, endpointRows(viewer.Get(path)), path)
	}
}

func TestTheEndpointsSayWhenTheyStartBeforeTheUsage(t *testing.T) {
	q := startUnlimited(t)
	q.Passes(3, byKeyWith(`"route": "GET /early"`))
	q.Clock.Set("2026-03-10T13:30:00Z")
	q.Passes(1, byKeyWith(`"route": "GET /late"`))
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get(keyPage)
	assert.Equal(t, "1", page.Find("#allowed").Text())
	assert.Contains(t, endpointRows(page), "Total | 4 | 0 | 4")
	assert.Equal(t, []string{"Endpoints since Mar 10, 2026, 12:00 UTC"}, textsOf(page.Find("#endpoints h2")))
	assert.Contains(t, page.Text(), "Counted by the hour")

	q.Clock.Set("2026-03-10T13:59:00Z")
	page = viewer.Get(keyPage)
	assert.Equal(t, []string{"GET /late | 1 | 0 | 1", "Total | 1 | 0 | 1"}, endpointRows(page)[1:])
	assert.Equal(t, []string{"Endpoints in the last hour"}, textsOf(page.Find("#endpoints h2")))
	assert.NotContains(t, page.Text(), "Counted by the hour")
}

func TestWithoutRoutesThereAreUnitsButNoEndpoints(t *testing.T) {
	q := startUnlimited(t)
	viewer := q.SignIn("viewer")
	assert.Zero(t, viewer.Get(keyPage).Find("#endpoints, #units").Length())

	q.Passes(2, byKeyWith(`"units": {"tokens": 700}`))
	storeUsage(q)
	page := viewer.Get(keyPage)
	assert.Zero(t, page.Find("#endpoints").Length())
	assert.Equal(t, []string{"tokens", "1,400"}, textsOf(page.Find("#units dt, #units dd")))
}

func TestManyEndpointsAreFolded(t *testing.T) {
	q := startUnlimited(t)
	for n := range 203 {
		q.Passes(1, byKeyWith(fmt.Sprintf(`"route": "GET /%c/%c", "units": {"tokens": 2}`, 'a'+n/26, 'a'+n%26)))
	}
	storeUsage(q)
	viewer := q.SignIn("viewer")

	page := viewer.Get(keyPage + "?range=7d")
	rows := endpointRows(page)
	require.Len(t, rows, 13)
	assert.Equal(t, "Other endpoints, beyond the account's 200 a day | 3 | 0 | 3 | 6", rows[1])
	assert.Equal(t, []string{"Show 191 more | 191 | 0 | 191 | 382", "Total | 203 | 0 | 203 | 406"}, rows[11:])

	link := page.Find("#endpoints-fold").AttrOr("href", "")
	assert.Equal(t, keyPage+"?endpoints=all&range=7d#endpoints", link)
	assert.Len(t, endpointRows(viewer.Get(link)), 1+201+1)
}

func TestOnlyTheLargestUnitsAreShown(t *testing.T) {
	q := startUnlimited(t)
	for n := range 20 {
		q.Clock.Advance(3 * time.Hour)
		q.Passes(1, byKeyWith(fmt.Sprintf(`"route": "GET /", "units": {"unit_%c": %d}`, 'a'+n, n+1)))
	}
	storeUsage(q)
	page := q.SignIn("viewer").Get(keyPage + "?range=7d")
	units := textsOf(page.Find("#endpoints .unit"))
	require.Len(t, units, 17)
	assert.Equal(t, "unit d", units[0])
	assert.Equal(t, units, textsOf(page.Find("#units dt")))
	assert.Contains(t, page.Find("#endpoints").Text(), "Not shown: 3 smaller units.")
}
