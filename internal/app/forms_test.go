package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// Names that start with "a" come first in every list, so the forms change and delete those items.
const formsConfig = `
plans:
  - {name: a-spare, listed: true}
  - {name: basic, rules: [{name: monthly, limit: 100, window: month}, {name: tried, limit: 1, window: day, mode: shadow}]}
  - {name: pro, listed: true, signup: true}
  - {name: wallet, prepaid: true, prices: [{each: $0.01}]}
accounts:
  - {name: a-spare, plan: basic, overrides: [{rule: monthly, extra: 1}], keys: [{name: main}, {name: paused, paused: true}]}
  - {name: customer, plan: basic, emails: [ann@example.com, bob@example.com], keys: [{name: a-spare}, {name: main, secret: the-key-that-is-pasted}, {name: paused, paused: true}]}
  - {name: paused, plan: basic, suspended: true}
  - {name: trial, plan: basic, next_plan: {plan: pro, at: period_end}}
  - {name: wallet, plan: wallet}
networks: [{cidr: 192.0.2.0/24, action: block}, {cidr: 192.0.2.1, action: exempt}]`

// unguardedForms are read-only or idempotent, so they need no guard against repeated submissions.
var unguardedForms = []string{
	"/console/try", "/console/billing", "/console/accounts/:account/keys", "/console/sign-out", "/portal/sign-out",
	"/console/plans", "/console/accounts", "/console/keys", "/console/events", "/console/requests", "/console/audit", "/console/networks", // search boxes
	"/portal/keys", "/console/search", "/console/mail", "/portal/unsubscribe/:token", "/portal/switch",
}

// formInputs has the input that each form needs in addition to its default values.
var formInputs = map[string][]string{
	"/console/sign-in":                              {"email", "admin@example.com", "password", apptest.Password},
	"/console/join/:link":                           {"password", apptest.Password},
	"/console/new/plan":                             {"name", "new"},
	"/console/plans/:plan/edit":                     {"description", "Edited"},
	"/console/new/account":                          {"name", "new", "plan", "basic"},
	"/console/accounts/:account/edit":               {"display_name", "Edited"},
	"/console/accounts/:account/new-override":       {"amount", "5"},
	"/console/accounts/:account/next-plan":          {"next_plan.plan", "pro"},
	"/console/accounts/:account/new-credit":         {"amount", "5"},
	"/console/accounts/:account/counter":            {"used", "5"},
	"/console/accounts/:account/new-key":            {"name", "new"},
	"/console/accounts/:account/keys/:key/edit":     {"budget", "5"},
	"/console/accounts/:account/keys/:key/restrict": {"routes", "GET /links"},
	"/portal/keys/:key/restrict":                    {"routes", "GET /links"},
	"/console/new/network":                          {"list", "198.51.100.0/24"},
	"/console/new/token":                            {"name", "new"},
	"/console/new/operator":                         {"email", "new@example.com"},
	"/console/operators/role":                       {"role", "admin"},
	"/console/settings":                             {"product_name", "Snip"},
	"/console/events/thresholds":                    {"refusal_minutes", "7"},
	"/console/new/webhook":                          {"name", "new", "url", "RECEIVER"},
	"/console/webhooks/:webhook/edit":               {"url", "RECEIVER/edited"},
	"/portal/sign-in":                               {"key", "the-key-that-is-pasted"},
	"/portal/sign-up":                               {"email", "new@example.com"},
	"/portal/people/invite":                         {"email", "cy@example.com"},
	"/portal/new-key":                               {"name", "new"},
	"/portal/keys/:key/edit":                        {"budget", "5"},
	"/portal/ask-for-plan":                          {"plan", "pro"},
	"/portal/ask-for-more":                          {"amount", "5"},
}

// effects counts the records that a form can create.
type effects struct{ auditEntries, sessions, mail, answers int64 }

// effectsOf has the forms whose effect is not one audit entry.
var effectsOf = map[string]effects{
	"/console/sign-in":            {sessions: 1},
	"/console/enter/:link":        {sessions: 1},
	"/portal/sign-in":             {sessions: 1},
	"/portal/enter/:link":         {sessions: 1},
	"/console/join/:link":         {auditEntries: 1, sessions: 1},
	"/console/new/operator":       {auditEntries: 1, mail: 1},
	"/console/operators/link":     {auditEntries: 1, mail: 1},
	"/console/mail/test":          {mail: 1},
	"/portal/sign-up":             {mail: 1},
	"/portal/confirm/:link":       {auditEntries: 2, sessions: 1}, // of the account, and of its key
	"/portal/people/invite":       {auditEntries: 1, mail: 1},
	"/portal/people/alerts":       {},
	"/console/networks/remove":    {auditEntries: 3},
	"/console/requests/:id/grant": {auditEntries: 2}, // of the request, and of the account
}

// watchEffects returns a function that counts the effects from now on.
func watchEffects(t *testing.T, q *apptest.Instance) func() effects {
	t.Helper()
	query := func(sql string) int64 { return testenv.Query[int64](t, q.Config.DatabaseURL, sql)[0] }
	const countSessions, countAnswers = "SELECT count(*) FROM sessions", "SELECT count(*) FROM idempotency_records"
	const countMail = "SELECT count(*) FROM mail"
	lastEntry, sessions, mail, answers := query("SELECT max(id) FROM audit"), query(countSessions), query(countMail), query(countAnswers)
	return func() effects {
		entries := query(fmt.Sprint("SELECT count(*) FROM audit WHERE id > ", lastEntry))
		return effects{entries, query(countSessions) - sessions, query(countMail) - mail, query(countAnswers) - answers}
	}
}

func TestEveryFormTakesEffectOnceHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, formsConfig, allowPrivateWebhooks, apptest.WithMail)
	peer, receiver := q.Peer(), httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	q.API("POST /webhooks", `{"name": "a-spare", "url": "`+receiver.URL+`"}`).Expect(http.StatusCreated)
	q.API("POST /tokens", `{"name": "a-spare", "role": "check"}`).Expect(http.StatusCreated)
	q.API("POST /operators", `{"email": "a-spare@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	q.API("POST /accounts/paused/requests", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusCreated)
	q.API("POST /accounts/paused/requests", `{"plan": "pro"}`).Expect(http.StatusCreated)
	q.Check(`{"account": "a-spare", "ip": "203.0.113.7"}`).Expect(http.StatusOK)
	q.API("GET /usage", "").Expect(http.StatusOK) // stores that address, which can then be blocked
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO links (hash, purpose, expires_at) VALUES (sha256('demo'), 'demo', '2030-01-01')")
	q.Visitor().Post("/portal/sign-up", "email", "stranger@example.com").Expect(http.StatusSeeOther)
	pages := slices.Concat(
		crawl(q.Member("ann@example.com"), "/portal"),
		crawl(q.SignIn("admin"), "/console"),
		crawl(q.Visitor(), "/console/sign-in", "/portal/sign-in", "/console/enter/demo", q.MailedLink("stranger@example.com"),
			q.API("POST /accounts/customer/portal-links", "").Link(),
			q.API("POST /operators", `{"email": "invited@example.com", "role": "viewer"}`).Link()),
	)

	for _, route := range formRoutes(q) {
		sender, form, found := findForm(pages, route)
		require.True(t, found, "no page has a form that is sent to %s", route)
		for field := range slices.Chunk(formInputs[route], 2) {
			form.Values.Set(field[0], strings.Replace(field[1], "RECEIVER", receiver.URL, 1))
		}
		if form.Values.Get("do") == "review" {
			form = sender.Send(form).Form("#save")
		}

		countEffects, answers := watchEffects(t, q), make([]string, 3)
		send := func(i int, at *apptest.Instance) {
			tab := sender
			tab.At = at
			answers[i] = describe(tab.Send(form))
		}
		var atOnce sync.WaitGroup
		atOnce.Go(func() { send(0, q) })
		atOnce.Go(func() { send(1, peer) })
		atOnce.Wait()
		send(2, q)

		want, unusual := effectsOf[route]
		if !unusual {
			want.auditEntries = 1
		}
		want.answers = 1
		assert.Equal(t, want, countEffects(), route)
		assert.Regexp(t, `^303 |^200 .* secret \S`, answers[0], route)
		assert.Equal(t, slices.Repeat(answers[:1], 3), answers, route)
	}
	assert.Empty(t, q.Log.String()+peer.Log.String())
}

// formRoutes returns the path of every form that needs the guard, with the deleting forms last.
func formRoutes(q *apptest.Instance) []string {
	var routes, deleting []string
	for _, route := range slices.Sorted(slices.Values(q.Routes())) {
		method, path, _ := strings.Cut(route, " ")
		switch {
		case method == http.MethodGet, method == http.MethodHead, strings.HasPrefix(path, "/api/"), slices.Contains(unguardedForms, path):
		case path == "/console/first-run": // Only an empty installation has it, so package console tests it.
		case path == "/console/networks/remove": // It leaves no network to remove by itself.
			deleting = slices.Insert(deleting, 0, path)
		case regexp.MustCompile(`/(delete|remove|revoke)$`).MatchString(path):
			deleting = append(deleting, path)
		default:
			routes = append(routes, path)
		}
	}
	slices.Reverse(deleting) // so that a key goes before its account
	return append(routes, deleting...)
}

// describe returns everything in a response that a user can see.
func describe(r apptest.Response) string {
	return fmt.Sprint(r.Status, " ", r.Header["Location"], r.Header["Set-Cookie"], r.Find("#problems").Text(), " secret ", r.Find("#secret code").Text())
}

// visitedPage is a page, with who saw it and where its forms are sent.
type visitedPage struct {
	visitor *apptest.Visitor
	address string
	actions []string
}

// crawl follows every link from some pages, and returns the pages in order of address.
func crawl(visitor *apptest.Visitor, addresses ...string) (pages []visitedPage) {
	seen := map[string]bool{}
	for i := 0; i < len(addresses); i++ {
		path, _, _ := strings.Cut(addresses[i], "?")
		if seen[path] || (visitor.Secret() != "" && !strings.HasPrefix(path, addresses[0])) { // A session is for one site.
			continue
		}
		seen[path] = true
		page := visitedPage{visitor: visitor, address: addresses[i]}
		for _, element := range visitor.Get(page.address).Find(`a[href^="/"], form[method=post]`).EachIter() {
			if link, isLink := element.Attr("href"); isLink {
				link, _, _ = strings.Cut(link, "#")
				addresses = append(addresses, link)
			} else {
				page.actions = append(page.actions, element.AttrOr("action", ""))
			}
		}
		pages = append(pages, page)
	}
	slices.SortFunc(pages, func(a, b visitedPage) int { return strings.Compare(a.address, b.address) })
	return pages
}

// findForm loads the first page that still has a form for a route.
func findForm(pages []visitedPage, route string) (sender apptest.Visitor, _ apptest.Form, found bool) {
	matches := regexp.MustCompile(`^` + regexp.MustCompile(`:\w+`).ReplaceAllString(route, `[^/]+`) + `(\?|$)`).MatchString
	for _, page := range pages {
		if !slices.ContainsFunc(page.actions, matches) {
			continue
		}
		for _, button := range page.visitor.Get(page.address).Find("form[method=post] button").EachIter() {
			if form := apptest.FormOf(button); matches(form.Action) {
				return *page.visitor, form, true
			}
		}
	}
	return sender, apptest.Form{}, false
}
