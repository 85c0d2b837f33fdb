package portal_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

type chartPoint struct {
	At, Amount, Refused int64
	Key                 string
}

// chartSeries has the fields of both a quota's chart and a rate limit's.
type chartSeries struct {
	Start, End, Step, Included, Limit int64
	Used, Bars                        []chartPoint
	Forecast                          chartPoint
}

func seriesOf(t *testing.T, page apptest.Response, selector string) (series chartSeries) {
	t.Helper()
	text, isDrawn := page.Expect(http.StatusOK).Find(selector).Attr("series")
	require.True(t, isDrawn, selector)
	require.NoError(t, json.Unmarshal([]byte(text), &series))
	return series
}

func unix(timestamp string) int64 { return testenv.Time(timestamp).Unix() }

func TestTheQuotaChartFollowsTheAPIsHistoryAndEndsAtTheLiveCounter(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: monthly, included: 600, limit: 1000, window: month}]}]
accounts: [{name: acme, plan: basic, time_zone: Asia/Kolkata, keys: [{name: main, secret: `+secret+`}]}]`)
	for _, at := range []string{"2026-03-10T18:29:00Z", "2026-03-10T18:31:00Z", "2026-03-13T18:30:00Z"} { // Midnight is at 18:30.
		q.Clock.Set(at)
		q.Check(`{"account": "acme", "cost": 200}`).Expect(http.StatusOK)
	}
	q.Clock.Set("2026-03-15T18:31:00Z")
	api := apptest.Decode[struct {
		Series []model.Point
		Rules  []wire.Standing
	}](q.API("GET /accounts/acme/usage?from=2026-03-01", ""))

	customer := q.Customer("acme")
	page := customer.Get("/portal?range=1h")
	assert.Contains(t, textOf(page, "#quota-history"), "Since Mar 1, until it resets on Apr 1")
	assert.Contains(t, textOf(page, "#range-scope"), "What is left is as of now.")
	chart := seriesOf(t, page, "#quota-chart")
	require.Len(t, chart.Used, len(api.Series)+1)
	total := int64(0)
	for i, day := range api.Series {
		assert.Equal(t, chartPoint{At: day.Start.Unix(), Amount: total}, chart.Used[i])
		total += day.Cost
	}
	assert.Equal(t, chartPoint{At: unix("2026-03-15T18:31:00Z"), Amount: api.Rules[0].Used}, chart.Used[len(api.Series)])
	assert.Equal(t, []int64{unix("2026-03-31T18:30:00Z"), 600, 1000, 1000}, []int64{chart.End, chart.Included, chart.Limit, chart.Forecast.Amount})
	assert.InDelta(t, unix("2026-03-25T18:31:40Z"), chart.Forecast.At, 1)
	assert.Empty(t, textOf(page, "#quota-note"))
	assert.Contains(t, page.Find("#quota-chart").AttrOr("aria-label", ""), "600 of 1,000 used, 600 included.")

	q.API("PUT /accounts/acme/counters/monthly", `{"used": 900}`).Expect(http.StatusOK)
	page = customer.Get("/portal")
	assert.EqualValues(t, 900, seriesOf(t, page, "#quota-chart").Used[len(api.Series)].Amount)
	assert.Contains(t, textOf(page, "#quota-note"), "includes 300 that history does not account for")

	q.API("PUT /accounts/acme/counters/monthly", `{"used": 50}`).Expect(http.StatusOK)
	page = customer.Get("/portal")
	assert.Equal(t, []chartPoint{{At: unix("2026-03-15T18:31:00Z"), Amount: 50}}, seriesOf(t, page, "#quota-chart").Used)
	assert.Contains(t, textOf(page, "#quota-note"), "History has 550 more")

	assert.Zero(t, q.KeyHolder(secret).Get("/portal").Find("#quota-chart").Length(), "it would show the use of other keys")
}

func TestTheQuotaChartCountsOnlyWhatItsCounterDoes(t *testing.T) {
	s := startRefusals(t)
	for account, c := range map[string]struct {
		rule string
		want int64
	}{
		"requests": {"counts: requests", 3},
		"units":    {"counts: tokens", 47},
		"when":     {"when: {model: small}", 2},
		"by":       {"by: model", 30},
		"key":      {"per: key", 32},
		"routes":   {"routes: [/chat]", 0},
		"values":   {"when: {model: [small, large]}", 0},
	} {
		s.add(account, "{name: quota, limit: 100, window: day, "+c.rule+"}", "")
		s.Passes(1, checkOf(account, `, "cost": 30, "route": "/chat", "labels": {"model": "large"}, "units": {"tokens": 40}`))
		s.Passes(1, checkOf(account, `, "cost": 2, "labels": {"model": "small"}, "units": {"tokens": 7}`))
		s.Passes(1, `{"account": "`+account+`", "cost": 5}`)
		storeUsage(s.Instance)
		s.Clock.Advance(time.Hour + time.Minute)
		page := s.Customer(account).Get("/portal")
		if c.want == 0 {
			assert.Zero(t, page.Find("#quota-chart").Length(), account)
			continue
		}
		used := seriesOf(t, page, "#quota-chart").Used
		assert.Equal(t, []int64{c.want, c.want}, []int64{used[len(used)-1].Amount, used[len(used)-2].Amount}, account)
	}
}

func TestPeaksAreTheBusiestIntervalOfEachStep(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: basic
    rules:
      - {name: minute, limit: 5, window: 1m, algorithm: fixed_window, counts: requests}
      - {name: together, limit: 100, window: 1m, per: account}
      - {name: hour, limit: 500, window: 1h}
      - {name: second, limit: 50, window: 1s}
      - {name: tokens, limit: 1000, window: 5m, counts: tokens}
      - {name: maps, limit: 5, window: 1m, routes: [/maps]}
      - {name: week, limit: 5000, window: 7d}
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: `+secret+`}, {name: sensors, secret: the-sensors-key-of-acme}]}]`)
	const bySensors = `{"key": "the-sensors-key-of-acme", "cost": 2, "units": {"tokens": 10}}`
	q.Passes(3, byKey)
	q.Passes(7, bySensors)
	q.Clock.Advance(time.Minute)
	q.Passes(4, bySensors)
	storeUsage(q)

	customer := q.Customer("acme")
	for _, query := range []string{"", "?range=1h", "?range=24h", "?range=7d", "?range=90d", "?range=30d&tz=Asia/Tokyo"} {
		page := customer.Get("/portal" + query)
		for rule, want := range map[string]string{
			"minute":   "Busiest minute: 5 requests, by sensors",
			"together": "Busiest minute: 13 requests",
			"hour":     "Busiest hour: 18 requests, by sensors",
			"second":   "Busiest minute: 10 requests, by sensors",
			"tokens":   "Busiest 5 minutes: 90 tokens, by sensors",
		} {
			assert.Equal(t, want, textOf(page, "#peaks-"+rule+" .highest"), query)
		}
		refused := int64(0)
		for _, bar := range seriesOf(t, page, "#peak-chart-minute").Bars {
			refused += bar.Refused
		}
		assert.EqualValues(t, 2, refused, query)
	}
	page := customer.Get("/portal")
	assert.EqualValues(t, 3000, seriesOf(t, page, "#peak-chart-second").Limit)
	assert.Contains(t, textOf(page, "#peaks-second"), "A shorter burst can be rate limited")
	assert.Contains(t, textOf(page, "#peaks-together"), "History at this resolution is kept only since Mar 9 at 12:00")
	assert.Contains(t, textOf(page, "#peaks-maps"), "does not keep peaks by route")
	assert.Contains(t, textOf(page, "#peaks-week"), "only for windows that divide an hour")

	api := apptest.Decode[struct{ Series []model.Point }](q.API("GET /accounts/acme/usage?from=2026-03-10T11:02:00Z", "")).Series
	bars := seriesOf(t, customer.Get("/portal?range=1h"), "#peak-chart-together").Bars
	require.Len(t, bars, len(api))
	for i, minute := range api {
		assert.Equal(t, chartPoint{At: minute.Start.Unix(), Amount: minute.Cost}, bars[i])
	}

	held := q.KeyHolder(secret).Get("/portal")
	assert.Equal(t, "Busiest minute: 3 requests", textOf(held, "#peaks-minute .highest"))
	assert.Contains(t, textOf(held, "#peaks-together"), "all of the account's keys together")
	assert.NotContains(t, held.Body, "sensors")

	q.Clock.Set("2026-04-20T12:00:00Z")
	page = q.Customer("acme").Get("/portal?from=2026-03-10&to=2026-03-11")
	assert.Equal(t, "Busiest minute: 5 requests, by sensors", textOf(page, "#peaks-minute .highest"))
	assert.Contains(t, textOf(page, "#peaks-together"), "no longer kept for this range")
}
