package console_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/web/ui"
)

const randomTrafficConfig = `
plans:
  - name: llm
    rules: [{name: burst, limit: 2, window: 1m, counts: requests}, {name: chat, limit: 1, window: 1h, counts: requests, routes: [POST /chat]}]
    prices: [{per_million: {tokens: $3}}]
accounts:
  - {name: acme, plan: llm, time_zone: Asia/Kathmandu, keys: [{name: main, secret: the-key-number-0}, {name: batch, secret: the-key-number-1}]}
  - {name: globex, plan: llm, keys: [{name: main, secret: the-key-number-2}]}`

// sendRandomTraffic covers about 50 days, more densely towards the end, so that every grain has usage.
func sendRandomTraffic(q *apptest.Instance, random *rand.Rand) {
	for gap := 8 * 24 * time.Hour; gap > time.Minute; gap = gap * 84 / 100 {
		q.Clock.Advance(gap)
		q.Passes(1+random.IntN(3), fmt.Sprintf(`{"key": "the-key-number-%d", "route": %q, "cost": %d, "units": {"tokens": %d}, "labels": {%s}, "user": %q}`,
			random.IntN(3), pick(random, "POST /chat", "GET /models", ""), 1+random.IntN(5), random.IntN(90_000),
			pick(random, `"model": "large"`, `"model": "small"`, ""), pick(random, "ann", "bob")))
	}
	storeUsage(q)
}

func TestEveryFigureOfTheExplorerEqualsTheAPIs(t *testing.T) {
	t.Parallel()
	q, random := apptest.Start(t, randomTrafficConfig), rand.New(rand.NewPCG(1, 7))
	sendRandomTraffic(q, random)
	viewer, customer := q.SignIn("viewer"), q.Customer("acme")

	const account, key = "/accounts/acme/usage", "/accounts/acme/keys/batch/usage"
	rankedRows := 0
	for _, target := range []struct {
		visitor   *apptest.Visitor
		page, api string
	}{
		{viewer, "/console?", "/usage"},
		{viewer, "/console?account=acme&tz=Asia/Kathmandu&", account},
		{viewer, accountPage + "?", account},
		{viewer, accountPage + "/keys/batch?", key},
		{customer, "/portal/usage?", account},
		{customer, "/portal/usage?key=batch&", key},
	} {
		for _, within := range []string{"range=1h", "range=24h", "range=7d", "range=30d", "range=90d", "range=period", "range=last-period", "from=2026-04-20&through=2026-04-27"} {
			metric := pick(random, "requests", "refused", "points", "unit:tokens", "unit:spend")
			filter := pick(random, "", "", "&endpoint=POST+/chat", "&label=model:large", "&label=model:unknown&endpoint=unknown", "&rule=burst")
			address := target.page + within + "&metric=" + metric + filter
			rankedRows += assertEqualsAPI(t, q, target.visitor.Get(address), address, target.api+"?"+filter)
		}
	}
	assert.Greater(t, rankedRows, 200, "the traffic fills the rankings")
}

// assertEqualsAPI compares an explorer with the API's answers for the range that its chart covers. It returns how many ranked rows it saw.
func assertEqualsAPI(t *testing.T, q *apptest.Instance, page apptest.Response, address, api string) (rankedRows int) {
	t.Helper()
	chart := chartOf(t, page, "#chart")
	between := func(from, to time.Time, by string) report.History {
		query := url.Values{"from": {string(model.DateTimeOf(from))}, "to": {string(model.DateTimeOf(to))}, "by": {by}}
		return apptest.Decode[report.History](q.API("GET "+api+"&"+query.Encode(), ""))
	}
	from, to := time.Unix(chart.From, 0), time.Unix(chart.To, 0)
	want := between(from, to, "")
	require.Equal(t, []int64{chart.From, chart.To}, []int64{want.From.Unix(), want.To.Unix()}, address)

	isOfRule := strings.Contains(address, "rule=")
	isExpected := map[string]bool{
		"refused": true, "requests": !isOfRule, "allowed": !isOfRule, "refusal-rate": !isOfRule, "spend": !isOfRule,
		"points": want.Cost != want.Allowed, "unit-tokens": want.Units["tokens"] > 0,
	}
	for id, figure := range map[string]string{
		"requests": ui.Number(want.Total()), "allowed": ui.Number(want.Allowed), "refused": ui.Number(want.Refused), "refusal-rate": ui.Percent(want.RefusalRate()),
		"points": ui.Number(want.Cost), "spend": ui.Money("USD", want.Units["spend"]), "unit-tokens": ui.Number(want.Units["tokens"]),
	} {
		if shown := page.Find("#totals #" + id); shown.Length() > 0 || isExpected[id] {
			assert.Equal(t, figure, shown.Text(), "%s of %s", id, address)
		}
	}

	metric := model.Metric(strings.TrimPrefix(page.Find("#totals [aria-current]").AttrOr("id", ""), "metric-"))
	require.Len(t, chart.Layers[0].Values, len(want.Series), address)
	for i, point := range want.Series {
		value := float64(metric.Of(point.Tally, point.Units))
		if chart.IsPercent {
			value = point.RefusalRate()
		}
		assert.InDelta(t, value, chart.Layers[0].Values[i], 1e-9, "bar %d of %s", i, address)
	}

	for id, by := range map[string]string{"account": "account", "key": "key", "endpoint": "endpoint", "label": "label:model", "rule": "rule", "user": "user"} {
		section, ranked, until := page.Find("#by-"+id), metric, to
		switch {
		case section.Length() == 0, by == "account" && !strings.HasPrefix(api, "/usage"):
			continue
		case by == "rule":
			ranked = model.MetricRefused
		case by == "user" && metric.Unit() != "":
			ranked = model.MetricRequests
		case section.Find(".ranking-period").Length() > 0 && by != "user":
			until = to.Add(time.Hour - 1).Truncate(time.Hour)
		}
		var figures []string
		for _, group := range between(from, until, by).Groups {
			if amount := ranked.Of(group.Tally, group.Units); amount > 0 && ranked == "unit:spend" {
				figures = append(figures, fmt.Sprintf("by-%s-%x %s", id, group.Name, ui.Money("USD", amount)))
			} else if amount > 0 {
				figures = append(figures, fmt.Sprintf("by-%s-%x %s", id, group.Name, ui.Number(amount)))
			}
		}
		rows := section.Find("tbody tr").Map(func(_ int, row *goquery.Selection) string {
			return row.AttrOr("id", "") + " " + row.Find("td").First().Text()
		})
		assert.Equal(t, slices.Sorted(slices.Values(figures)), slices.Sorted(slices.Values(rows)), "by %s of %s", by, address)
		rankedRows += len(rows)
	}
	return rankedRows
}
