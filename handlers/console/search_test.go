package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	importedSecret = "Imported/secret+with_6aQq"
	searchConfig   = `
plans:
  - {name: pro, rules: [{name: monthly, limit: 9, window: month}]}
  - {name: proton, rules: [{name: monthly, limit: 9, window: month}]}
accounts:
  - {name: Acme, plan: pro, keys: [{name: production, secret: "` + importedSecret + `"}, {name: Integration, secret: another-secret-IIII}]}
  - {name: cust-143, display_name: "Müller GmbH", plan: pro, keys: [{name: main}]}
  - {name: cust-1437, display_name: "Cafe\u0301 Straße ΟΔΟΣ", plan: proton, keys: [{name: main}]}
  - {name: intl, display_name: "IBIS Inc", plan: proton}`
)

var (
	searchedLists = []string{"/console/plans", "/console/accounts", "/console/keys", "/console/events", "/console/requests", "/console/audit"}
	addressInPage = regexp.MustCompile(`(?:href|action|hx-post)="([^"]*)"`)
)

// typeInto sends what a list's search box sends.
func typeInto(viewer *apptest.Visitor, address, text string) apptest.Response {
	return viewer.At.Do("POST "+address, url.Values{"search": {text}, "sort": {"newest"}}.Encode(), viewer.Cookie(),
		"Content-Type: application/x-www-form-urlencoded", "HX-Request: true", "HX-Target: results").Expect(http.StatusOK)
}

// listedNames returns the names in one of the API's lists.
func listedNames(q *apptest.Instance, list string) string {
	var names []string
	for _, item := range apptest.Decode[report.List[struct{ Account, Name, Email string }]](q.API("GET "+list, "").Expect(http.StatusOK)).Items {
		names = append(names, strings.Trim(item.Account+"/"+item.Name+item.Email, "/"))
	}
	return strings.Join(names, " ")
}

// addressOf returns the target of the page's first link or form that has the text in its tag or label.
func addressOf(t *testing.T, page apptest.Response, text string) string {
	t.Helper()
	element := regexp.MustCompile(`<(?:a|form) [^<]*` + regexp.QuoteMeta(text) + `[^<]*`).FindString(page.Body)
	require.NotEmpty(t, element, "no link has %q", text)
	return html.UnescapeString(addressInPage.FindStringSubmatch(element)[1])
}

func TestSearchesDoNotDependOnTheDatabasesLocale(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"plain":   "",
		"turkish": "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr'",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, searchConfig, func(i *apptest.Instance) {
				database := testenv.Query[string](t, i.Config.DatabaseURL, "SELECT current_database()::text")[0]
				testenv.Execute(t, i.Config.DatabaseURL, "CREATE DATABASE "+database+name+" "+options)
				i.Config.DatabaseURL = strings.Replace(i.Config.DatabaseURL, "/"+database+"?", "/"+database+name+"?", 1)
			})
			q.API("POST /accounts/cust-143/requests", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusCreated)
			q.API("POST /accounts", `{"name": "partners", "plan": "pro", "display_name": "Smith / Jones ***** Łódź Søren"}`).Expect(http.StatusCreated)
			q.API("POST /operators", `{"email": "Jörg@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
			for _, search := range []struct{ list, text, want string }{
				{"/accounts", "MÜLLER", "cust-143"},
				{"/accounts", " MU\u0308LLER\u00a0", "cust-143"},
				{"/accounts", "gmbh muller\u200b", "cust-143"},
				{"/accounts", "CAFÉ strasse οδος", "cust-1437"},
				{"/accounts", "Smith / Jones", "partners"},
				{"/accounts", "lodz soren *****", "partners"},
				{"/accounts", "ibis", "intl"},
				{"/accounts", "PROTON", "cust-1437 intl"},
				{"/accounts", "müller café", ""},
				{"/accounts", "cust_143", ""},
				{"/keys", "acme / production", "Acme/production"},
				{"/keys", "…6aqq", "Acme/production"},
				{"/keys", "****6AQQ", "Acme/production"},
				{"/keys", "Acme / production …6aQq", "Acme/production"},
				{"/keys", "...iiii", "Acme/Integration"},
				{"/accounts/acme/keys", "…6aqq", "production"},
				{"/requests", "MÜLLER", "cust-143"},
				{"/operators", "JO\u0308RG", "jörg@example.com"},
				{"/audit", "JÖRG", "jörg@example.com"},
				{"/audit", "ACME / INTEGRATION", "Acme/Integration"},
				{"/plans", " PROT ", "proton"},
			} {
				assert.Equal(t, search.want, listedNames(q, search.list+"?search="+url.QueryEscape(search.text)), "%s in %s", search.text, search.list)
			}
			assert.Contains(t, q.API("GET /events?search=M%C3%9CLLER", "").Body, "cust-143")
		})
	}
}

func TestASecretFindsItsKeyAndEntersNoAddress(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, searchConfig)
	viewer := q.SignIn("viewer")
	filters := []string{"plan=pro", "account=Acme", "key=Acme%2Fproduction", "account=Acme", "account=Acme", "account=Acme"}
	for i, list := range searchedLists {
		assert.Contains(t, viewer.Get(list).Body, `hx-post="`+list+`"`)
		assert.Equal(t, list+"?"+filters[i], typeInto(viewer, list, " "+importedSecret+"\n").Header.Get("HX-Redirect"))

		for _, text := range []string{"an-unknown-secret-6aQq", importedSecret[:12], "Bearer " + importedSecret, "acme …" + importedSecret} {
			answer := typeInto(viewer, list+"?account=Acme", text)
			assert.Contains(t, answer.Text(), "No matches")
			assert.Equal(t, list+"?account=Acme&sort=newest", answer.Header.Get("HX-Replace-Url"))
			assert.NotContains(t, strings.Join(addressInPage.FindAllString(answer.Body, -1), " "), "search=")
		}
	}
	keys := viewer.Get("/console/keys?key=Acme%2Fproduction").Text()
	assert.Contains(t, keys, "…6aQq")
	assert.NotContains(t, keys, "Integration")
	assert.NotContains(t, viewer.Get("/console/plans?plan=pro").Text(), "proton")

	lookUp := `{"secret": "` + importedSecret + `"}`
	assert.JSONEq(t, `{"account": "Acme", "key": "production", "plan": "pro", "rotated_away": false}`, q.API("POST /keys/lookup", lookUp).Body)
	q.API("POST /accounts/acme/keys/production/rotate", "").Expect(http.StatusOK)
	assert.Contains(t, q.API("POST /keys/lookup", lookUp).Body, `"rotated_away":true`)
	assert.Equal(t, "no key has that secret", q.API("POST /keys/lookup", `{"secret": "an-unknown-secret"}`).Expect(http.StatusNotFound).Detail())
}

func TestLinksFilterByTheWholeName(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, searchConfig)
	for _, account := range []string{"cust-143", "cust-1437"} {
		q.API("POST /accounts/"+account+"/requests", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusCreated)
	}
	var keys strings.Builder
	for n := range 60 {
		fmt.Fprintf(&keys, "{name: key-%02d},", n)
	}
	q.Apply("accounts: [{name: cust-143, keys: [" + keys.String() + "]}, {name: old-cust-143, plan: proton, keys: [{name: key-00}]}]")
	viewer := q.SignIn("viewer")

	accounts := viewer.Get(addressOf(t, viewer.Get("/console/plans/pro"), "2 accounts")).Text()
	assert.Contains(t, accounts, "Only the plan pro")
	assert.Contains(t, accounts, "cust-143")
	assert.NotContains(t, accounts, "proton")

	events := viewer.Get(addressOf(t, viewer.Get("/console/accounts/cust-143/activity"), "All events"))
	assert.Contains(t, events.Text(), "1 more (monthly quota)")
	assert.NotContains(t, events.Text(), "cust-1437")
	assert.Contains(t, viewer.Get(addressOf(t, events, "Remove filter")).Text(), "cust-1437")

	searched := typeInto(viewer, addressOf(t, viewer.Get("/console/keys?account=cust-143&sort=newest"), `role="search"`), "key-")
	assert.Equal(t, "/console/keys?account=cust-143&search=key-&sort=newest", searched.Header.Get("HX-Replace-Url"))
	assert.NotContains(t, searched.Text(), "old-cust-143")
	second := viewer.Get(addressOf(t, searched, `rel="next"`))
	assert.Equal(t, 10, strings.Count(second.Text(), "cust-143 / key-0"))
	assert.Equal(t, "/console/keys?search=key-&sort=newest", addressOf(t, second, "Remove filter"))

	assert.Equal(t, "Acme cust-143", listedNames(q, "/accounts?plan=PRO"))
	assert.Equal(t, "cust-143/main", listedNames(q, "/keys?account=CUST-143&search=main"))
	assert.Equal(t, "cust-143", listedNames(q, "/requests?account=cust-143"))
	assert.Equal(t, "cust-143/main", listedNames(q, "/audit?account=cust-143&search=main"))
	assert.Equal(t, 1, strings.Count(q.API("GET /events?account=cust-143", "").Body, "request.created"))
	for _, list := range []string{"/accounts?plan=", "/keys?account=", "/requests?account=", "/audit?account=", "/events?account="} {
		assert.Empty(t, listedNames(q, list+"no%00%25"), list)
	}
}
