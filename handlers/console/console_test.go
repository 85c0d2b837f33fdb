package console_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	keyPage = "/console/accounts/acme/keys/main"
	byKey   = `{"key": "the-main-key-of-acme"}`
)

func start(t *testing.T, options ...apptest.Option) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
plans: [{name: basic, rules: [{name: hour, limit: 3, window: 1h}]}]
accounts: [{name: acme, display_name: "<b>Acme</b>", plan: basic, keys: [{name: main, secret: the-main-key-of-acme}]}]`, options...)
}

func TestTheCheckTheAPIAndThePageAgree(t *testing.T) {
	q := start(t)
	q.Passes(2, byKey)
	q.Apply("plans: [{name: basic, rules: [{name: hour, limit: 10, window: 1h}]}]")
	q.Passes(4, byKey)

	assert.Contains(t, q.Check(byKey).Body, `"used":7,"remaining":3`)
	assert.Contains(t, q.API("GET /accounts/acme/keys/main/usage", "").Body, `"used":7,"remaining":3`)
	page := q.SignIn("viewer").Get(keyPage).Body
	assert.Contains(t, page, "7 of 10 used")
	assert.Contains(t, page, "3 left")
}

func TestAStreamFollowsEveryInstanceAndEndsWithTheSession(t *testing.T) {
	q := start(t)
	viewer := q.SignIn("viewer")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, q.URL+keyPage, http.NoBody)
	require.NoError(t, err)
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Cookie": {strings.TrimPrefix(viewer.Cookie(), "Cookie: ")}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	await := func(text string) {
		apptest.Eventually(t, "the stream says "+text, func() bool {
			require.True(t, lines.Scan())
			return strings.Contains(lines.Text(), text)
		})
	}

	await("0 of 3 used")
	q.Peer().Passes(4, byKey)
	await(`id="refusal-rate" class="figure">25%<`)
	viewer.Post("/console/sign-out")
	await("event: gone")
}

func TestUsersTextStaysText(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: basic, description: <b>plan</b>, rules: [{name: monthly, limit: 0, window: month, routes: [/<b>]}]}]
accounts: [{name: "-2", plan: basic}]`)
	q.Check(`{"key": "the-main-key-of-acme", "route": "GET /<b>"}`).Expect(http.StatusTooManyRequests)
	q.API("POST /accounts/acme/requests", `{"rule": "monthly", "amount": 1, "message": "<b>please</b>"}`).Expect(http.StatusCreated)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	admin := q.SignIn("admin")

	for _, path := range []string{
		keyPage, "/console/accounts", "/console/accounts/acme", "/console/accounts/acme/edit", "/console/plans/basic", "/console/plans/basic/edit",
		"/console/requests", "/console/audit", "/console/keys?search=%3Cb%3E", "/console/try?subject=acme&route=%3Cb%3E", "/console/plans/%3Cb%3E",
	} {
		page := admin.Get(path).Body
		assert.NotContains(t, page, "<b>", path)
		assert.Contains(t, page, "&lt;b&gt;", path)
	}
	file := admin.Get("/console/accounts/-2/usage.csv")
	assert.Contains(t, file.Body, "2026-03-10T12:00:00Z,2026-03-10T12:01:00Z,'-2,,0,0,0\n")
	assert.Equal(t, "attachment; filename=usage--2-1h.csv", file.Header.Get("Content-Disposition"))
}

func TestCSVHoldsTheChart(t *testing.T) {
	q := start(t)
	q.Passes(5, byKey)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	viewer := q.SignIn("viewer")
	assert.Contains(t, viewer.Get(keyPage+"/usage.csv?range=24h").Body, "cost\n2026-03-09T12:01:00Z,", "a daily download leaves no gap")
	link := viewer.Get(keyPage+"?range=90d").Find("#csv").AttrOr("href", "")
	lines := strings.Split(strings.TrimSpace(viewer.Get(link).Body), "\n")
	assert.Len(t, lines, 1+90)
	assert.Equal(t, "\uFEFFstart,end,account,key,allowed,refused,cost", lines[0])
	assert.Equal(t, "2026-03-10T00:00:00Z,2026-03-11T00:00:00Z,acme,main,3,2,3", lines[90])
}

func TestTheOverviewRanksKeysAndFindsAccountsNearTheirQuota(t *testing.T) {
	q := start(t)
	q.Apply(`
plans:
  - {name: monthly, rules: [{name: m, limit: 10, window: month}]}
  - {name: daily, rules: [{name: d, limit: 5, window: day}]}
accounts: [{name: near, plan: monthly}, {name: far, plan: monthly}, {name: out, plan: daily}]`)
	peer := q.Peer()
	peer.Passes(5, byKey)
	for account, times := range map[string]int{"near": 8, "far": 7, "out": 5} {
		peer.Passes(times, `{"account": "`+account+`"}`)
	}
	overview := func() report.Overview {
		return apptest.Decode[report.Overview](q.API("GET /overview", "").Expect(http.StatusOK))
	}
	apptest.Eventually(t, "the peer reports", func() bool {
		o := overview()
		return o.History.Total() == 25 && len(o.Instances) == 2 && len(o.NearQuota) == 2 && len(o.MostRefused) == 1
	})

	o, main := overview(), []report.RankedKey{{Account: "acme", Key: "main", Tally: model.Tally{Allowed: 3, Refused: 2, Cost: 3}}}
	assert.Equal(t, main, o.Busiest)
	assert.Equal(t, main, o.MostRefused)
	assert.Equal(t, []report.NearQuota{{Account: "out", Rule: "d", Used: 5, Limit: 5}, {Account: "near", Rule: "m", Used: 8, Limit: 10}}, o.NearQuota)

	peer.Stop()
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances VALUES ('lost', 'zz-killed', now(), now() - interval '1 minute')")
	instances := overview().Instances
	require.Len(t, instances, 2)
	assert.False(t, instances[1].Alive)
}

func TestAStaleFormDoesNotOverwriteUnnoticed(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	seen := q.API("GET /accounts/acme", "").Header.Get("ETag")
	q.API("PATCH /accounts/acme", `{"display_name": "Theirs"}`).Expect(http.StatusOK)

	refused := admin.Post("/console/accounts/acme/edit", "plan", "basic", "display_name", "Mine", "revision", seen).Expect(http.StatusPreconditionFailed)
	assert.Contains(t, refused.Body, `value="Mine"`)
	assert.Contains(t, refused.Text(), "Someone changed this while you were editing")
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, "Theirs")
}

func TestAPastedSecretIsTriedAndNotShownAgain(t *testing.T) {
	q := start(t)
	viewer := q.SignIn("viewer")
	tried := viewer.Post("/console/try", "subject", " the-main-key-of-acme ").Expect(http.StatusOK)
	assert.Contains(t, tried.Text(), "Allows: 3 left")
	assert.Contains(t, tried.Body, `value="acme/main"`)
	assert.NotContains(t, tried.Body, "the-main-key")

	rotated := q.API("POST /accounts/acme/keys/main/rotate", `{"overlap_seconds": 1}`).Secret()
	q.Clock.Advance(time.Second)
	assert.Contains(t, viewer.Post("/console/try", "subject", "the-main-key-of-acme").Text(), "401 Unauthorized")
	q.API("DELETE /accounts/acme/keys/main", "").Expect(http.StatusNoContent)
	assert.Contains(t, viewer.Post("/console/try", "subject", rotated).Text(), "The key is revoked")
	assert.Contains(t, viewer.Post("/console/try", "subject", "").Text(), "Key : is required")
}

func TestAnOverridesProblemStandsBesideItsAmount(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: basic, rules: [{name: hour, limit: 3, window: 1h, algorithm: sliding_log}]}]")
	refused := q.SignIn("admin").Post("/console/accounts/acme/new-override", "rule", "hour", "kind", "limit", "amount", "20,000")
	assert.Contains(t, refused.Text(), "Amount : must be at most 10,000")
}

func TestAnUnknownPathOfASiteIsAPage(t *testing.T) {
	q := start(t)
	for _, path := range []string{"/console/nothing", "/portal/keys/main/nothing"} {
		missing := q.Visitor().Get(path).Expect(http.StatusNotFound)
		assert.Contains(t, missing.Text(), "There is no such page")
		assert.NotEmpty(t, missing.Header.Get("Content-Security-Policy"))
	}
	assert.Contains(t, q.Visitor().Get("/portals").Expect(http.StatusNotFound).Detail(), "no such path")
}
