package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/web/ui"
)

const listsConfig = `
plans:
  - name: basic
    rules:
      - {name: daily, limit: 1000, window: day}
      - {name: monthly, limit: 100, window: month}
      - {name: tried, limit: 1, window: month, mode: shadow}
      - {name: forbidden, limit: 0, window: month, routes: [/admin]}
  - {name: seats, rules: [{name: seat, limit: 4, window: month, per: key}]}
  - {name: open}
accounts:
  - {name: calm, plan: basic, keys: [{name: main, secret: the-key-of-calm-main}, {name: capped, secret: the-key-of-calm-capped, budget: 2}]}
  - {name: full, plan: basic, time_zone: Asia/Kathmandu, keys: [{name: main, secret: the-key-of-full-main, budget: 1000}]}
  - {name: idle, plan: open, keys: [{name: main}, {name: old}]}
  - {name: team, plan: seats, keys: [{name: ann, secret: the-key-of-team-ann}, {name: bob, secret: the-key-of-team-bob}]}`

// startWithLists sends traffic over three days, and waits until it is stored.
func startWithLists(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, listsConfig)
	for _, traffic := range []struct {
		key         string
		times, cost int
		then        time.Duration
	}{
		{"calm-main", 9, 1, 50 * time.Hour},
		{"full-main", 1, 91, 3 * time.Hour},
		{"team-ann", 2, 1, 0},
		{"team-bob", 5, 1, 10 * time.Minute},
		{"calm-capped", 4, 1, 0},
	} {
		q.Passes(traffic.times, fmt.Sprintf(`{"key": "the-key-of-%s", "cost": %d}`, traffic.key, traffic.cost))
		q.API("GET /usage", "").Expect(http.StatusOK)
		q.Clock.Advance(traffic.then)
	}
	q.API("DELETE /accounts/idle/keys/old", "").Expect(http.StatusNoContent)
	viewer := q.SignIn("viewer")
	awaitRows(t, viewer, "/console/keys?show=near-quota", "calm/capped full/main team/bob")
	return q, viewer
}

func rowName(row *goquery.Selection) string {
	return strings.Join(strings.Fields(row.Find("th a").Text()), "")
}

func rowNames(page apptest.Response) string {
	return strings.Join(page.Expect(http.StatusOK).Find("#results tbody tr").Map(func(_ int, row *goquery.Selection) string { return rowName(row) }), " ")
}

// awaitRows waits for the checkpoints by which presets and sorts choose their rows.
func awaitRows(t *testing.T, viewer *apptest.Visitor, path, want string) {
	t.Helper()
	apptest.Eventually(t, path+" lists "+want, func() bool { return rowNames(viewer.Get(path)) == want })
}

// cellsByRow returns a column's text by the name of each row.
func cellsByRow(page apptest.Response, selector string) map[string]string {
	cells := map[string]string{}
	for _, row := range page.Expect(http.StatusOK).Find("#results tbody tr").EachIter() {
		cells[rowName(row)] = strings.Join(strings.Fields(row.Find(selector).Text()), " ")
	}
	return cells
}

func TestListsShowTheFullestQuota(t *testing.T) {
	q, viewer := startWithLists(t)
	assert.Equal(t, map[string]string{
		"calm": "11% used 11 of 100 · monthly",
		"full": "91% used Near limit 91 of 100 · monthly",
		"idle": "No quota",
		"team": "100% used Blocked 4 of 4 · seat, key bob",
	}, cellsByRow(viewer.Get("/console/accounts"), ".gauges"))
	assert.Equal(t, map[string]string{
		"calm/capped": "100% used Blocked 2 of 2 · key budget",
		"calm/main":   "11% used 11 of 100 · monthly, whole account",
		"full/main":   "91% used Near limit 91 of 100 · monthly, whole account",
		"idle/main":   "No quota",
		"idle/old":    "",
		"team/ann":    "50% used 2 of 4 · seat",
		"team/bob":    "100% used Blocked 4 of 4 · seat",
	}, cellsByRow(viewer.Get("/console/keys"), ".gauges"))
	assert.Equal(t, map[string]string{"calm": "Just now", "full": "3 h ago", "idle": "No use recorded", "team": "10 min ago"},
		cellsByRow(viewer.Get("/console/accounts?range=1h"), ".last-used"))

	q.Apply("accounts: [{name: full, overrides: [{rule: monthly, limit: 200}]}]")
	q.API("DELETE /accounts/team/keys/bob", "").Expect(http.StatusNoContent)
	assert.Equal(t, "45% used 91 of 200 · monthly", cellsByRow(viewer.Get("/console/accounts"), ".gauges")["full"])
	assert.Equal(t, "9% used 91 of 1,000 · key budget", cellsByRow(viewer.Get("/console/keys"), ".gauges")["full/main"])
	assert.Contains(t, viewer.Get("/console/accounts?show=near-quota").Text(), "No account has used 80% or more of a quota.")
}

func TestTheFiguresOfListsAreThoseOfTheAPI(t *testing.T) {
	q, viewer := startWithLists(t)
	for query, period := range map[string]string{
		"":                              "from=2026-03-11T18:00:00Z",
		"range=1h":                      "from=2026-03-12T16:11:00Z",
		"range=7d":                      "from=2026-03-06T00:00:00Z",
		"range=90d":                     "from=2025-12-13T00:00:00Z",
		"range=last-period":             "from=2026-02-01T00:00:00Z&to=2026-03-01T00:00:00Z",
		"from=2026-03-10&to=2026-03-11": "from=2026-03-10T00:00:00Z&to=2026-03-11T00:00:00Z",
		"from=2026-03-12T14:00:00Z&to=2026-03-12T17:05:00Z": "from=2026-03-12T14:00:00Z&to=2026-03-12T17:05:00Z",
	} {
		for _, list := range []string{"/console/accounts", "/console/keys"} {
			page := viewer.Get(list + "?sort=cost&" + query)
			requests, points, rates := cellsByRow(page, ".requests"), cellsByRow(page, ".cost"), cellsByRow(page, ".refusal-rate")
			require.NotEmpty(t, requests)
			for name := range requests {
				usage := "GET /accounts/" + strings.Replace(name, "/", "/keys/", 1) + "/usage?" + period
				want := apptest.Decode[report.History](q.API(usage, "").Expect(http.StatusOK))
				assert.Equal(t, []string{ui.Number(want.Total()), ui.Number(want.Cost), ui.Percent(want.RefusalRate())},
					[]string{requests[name], points[name], rates[name]}, "%s in %q", name, query)
			}
		}
	}
	team := viewer.Get("/console/accounts?account=team").Find(".sparkline")
	assert.Equal(t, "Peak of 7 requests in 1 hour; 7 at the end of the last 24 hours.", team.AttrOr("aria-label", ""))
	assert.Equal(t, []string{"M23 24v-24", "M23 24v-3"}, team.Find("path").Map(func(_ int, path *goquery.Selection) string { return path.AttrOr("d", "") }))
}

func TestPresetsCombineWithSearchesAndSorts(t *testing.T) {
	_, viewer := startWithLists(t)
	for path, want := range map[string]string{
		"accounts?sort=name&order=desc":                              "team idle full calm",
		"accounts?sort=plan":                                         "calm full idle team",
		"accounts?sort=plan&order=desc":                              "team idle full calm",
		"accounts?sort=newest":                                       "team idle full calm",
		"accounts?sort=quota":                                        "team full calm idle",
		"accounts?sort=requests":                                     "team calm full idle",
		"accounts?sort=requests&range=7d":                            "calm team full idle",
		"accounts?sort=requests&order=asc":                           "idle full calm team",
		"accounts?sort=cost":                                         "full team calm idle",
		"accounts?sort=429-rate":                                     "calm team full idle",
		"accounts?sort=last-used":                                    "calm team full idle",
		"accounts?sort=nonsense&show=nonsense":                       "calm full idle team",
		"accounts?show=near-quota":                                   "full team",
		"accounts?show=near-quota&plan=basic":                        "full",
		"accounts?show=rate-limited&order=desc":                      "team calm",
		"accounts?show=unused&range=1h":                              "full idle",
		"keys?sort=plan&order=desc&search=main":                      "idle/main full/main calm/main",
		"keys?show=unused":                                           "calm/main idle/main",
		"keys?show=unused&from=2030-01-01&to=2030-02-01&search=team": "team/ann team/bob",
		"keys?show=rate-limited&sort=requests":                       "team/bob calm/capped",
		"keys?show=near-quota&search=team":                           "team/bob",
		"keys?sort=last-used&order=asc&search=main":                  "idle/main calm/main full/main",
	} {
		assert.Equal(t, want, rowNames(viewer.Get("/console/"+path)), path)
	}

	assert.NotContains(t, viewer.Get("/console/accounts").Text(), "Low balance", "no plan is prepaid")
	assert.Contains(t, viewer.Get("/console/keys?show=rate-limited&range=last-period").Text(), "No key got a 429 in the previous month.")
	searched := typeInto(viewer, "/console/accounts?show=unused", "team")
	assert.Contains(t, searched.Text(), "Every active matching account made a request in the last 24 hours.")
	assert.Equal(t, "/console/accounts?search=team&show=unused&sort=newest", searched.Header.Get("HX-Replace-Url"))
	assert.Zero(t, searched.Find("[data-pause-stream]").Length())
	assert.Equal(t, 1, typeInto(viewer, "/console/accounts?show=unused", "a-secret").Find("[data-pause-stream]").Length())
}

func TestHeadersSortAllPagesInTheSameNumberOfQueries(t *testing.T) {
	t.Parallel()
	var accounts strings.Builder
	for n := range 60 {
		fmt.Fprintf(&accounts, "{name: a%02d, plan: paid, keys: [{name: main, budget: 50}]},", n)
	}
	var queries *atomic.Int64
	q := apptest.Start(t, `
plans: [{name: paid, prepaid: true, prices: [{route: /paid, each: $1}], rules: [{name: models, limit: 9, window: month, by: model}]}]
accounts: [`+accounts.String()+`{name: z1, plan: paid, keys: [{name: main, secret: the-key-of-z1-main}]}, {name: z2, plan: paid, keys: [{name: main}]}]`,
		func(i *apptest.Instance) {
			i.Config.DatabaseURL, queries = testenv.CountQueries(t, i.Config.DatabaseURL)
		})
	q.API("POST /accounts/z1/credits", `{"id": "first", "amount": "$10"}`).Expect(http.StatusCreated)
	q.Passes(3, `{"key": "the-key-of-z1-main"}`)
	q.API("GET /usage", "").Expect(http.StatusOK)
	viewer := q.SignIn("viewer")

	for _, list := range []string{"/console/accounts", "/console/keys"} {
		follow := func(page apptest.Response, link string) apptest.Response {
			return viewer.Get(page.Find(link).AttrOr("href", ""))
		}
		busiestFirst := follow(viewer.Get(list+"?page=2"), "#sort-requests")
		assert.Regexp(t, `^z1\S* a00`, rowNames(busiestFirst))
		assert.Equal(t, 1, busiestFirst.Find(`th[aria-sort="descending"] #sort-requests`).Length())
		reversed := follow(busiestFirst, "#sort-requests")
		assert.Equal(t, 1, reversed.Find(`th[aria-sort="ascending"] #sort-requests`).Length())
		assert.Regexp(t, `^a50.* z2\S* z1\S*$`, rowNames(follow(reversed, "#next-page")))

		// Background jobs can only add to a count.
		count := func(search string) int64 {
			before := queries.Load()
			viewer.Get(list + "?sort=quota&search=" + url.QueryEscape(search)).Expect(http.StatusOK)
			return queries.Load() - before
		}
		forTwo := slices.Min([]int64{count("z"), count("z"), count("z")})
		require.Positive(t, forTwo)
		apptest.Eventually(t, "50 rows take no more queries than 2", func() bool { return count("") <= forTwo })
	}
}

func TestListsShowBalancesAndQuotasByLabel(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: paid, prepaid: true, prices: [{each: $1}]}
  - {name: labelled, rules: [{name: projects, limit: 10, window: month, by: project}, {name: models, limit: 5, window: day, by: model}]}
  - {name: metered, rules: [{name: monthly, included: 2, window: month}]}
accounts:
  - {name: empty, plan: paid}
  - {name: low, plan: paid, keys: [{name: main, secret: the-key-of-low-main, spend_budget: $100}]}
  - {name: models, plan: labelled}
  - {name: over, plan: metered}
  - {name: projects, plan: labelled, keys: [{name: any}, {name: other, labels: {project: other}}]}
  - {name: rich, plan: paid, keys: [{name: main}]}`, func(i *apptest.Instance) { i.Config.RedisTimeout = 5 * time.Second })
	for _, account := range []string{"low", "rich"} {
		q.API("POST /accounts/"+account+"/credits", `{"id": "first", "amount": "$10"}`).Expect(http.StatusCreated)
	}
	q.Passes(9, `{"key": "the-key-of-low-main"}`)
	q.Passes(3, `{"account": "over"}`)
	for n := range 4 {
		q.Passes(1, fmt.Sprintf(`{"account": "models", "labels": {"model": "large", "project": "p%d"}}`, n))
	}
	for n := range 9 {
		q.Passes(1, fmt.Sprintf(`{"account": "projects", "labels": {"project": "web", "model": "m%d"}}`, n))
	}
	viewer := q.SignIn("viewer")
	awaitRows(t, viewer, "/console/accounts?show=near-quota&sort=quota", "over projects models")
	awaitRows(t, viewer, "/console/accounts?show=low-balance", "empty low")
	assert.Equal(t, "low/main", rowNames(viewer.Get("/console/keys?show=low-balance")))
	assert.Equal(t, "projects/any", rowNames(viewer.Get("/console/keys?show=near-quota")))

	want := map[string]string{
		"empty":    "$0 left No credit yet Prepaid balance",
		"low":      "$1 left Low balance Prepaid balance",
		"models":   "80% used Near limit 4 of 5 · models, model large",
		"over":     "150% used Overage 3 of 2 included · monthly",
		"projects": "90% used Near limit 9 of 10 · projects, project web",
		"rich":     "$10 left Prepaid balance",
	}
	accounts := viewer.Get("/console/accounts")
	assert.Equal(t, want, cellsByRow(accounts, ".gauges"))
	assert.Contains(t, accounts.Find("#presets").Text(), "Low balance")
	assert.Zero(t, accounts.Find("#saved-counters").Length())

	q.Redis.Stop()
	accounts = viewer.Get("/console/accounts")
	assert.Equal(t, want["projects"], cellsByRow(accounts, ".gauges")["projects"])
	assert.Contains(t, accounts.Find("#saved-counters").Text(), "as they were last saved")
}
