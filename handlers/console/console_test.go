package console_test

import (
	"bufio"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/apptest"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/testenv"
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

func newLink(q *apptest.Instance) string {
	return regexp.MustCompile(`/console/enter/\w+`).FindString(q.API("POST /console-links", "").Body)
}

func signIn(q *apptest.Instance) (cookieHeader string) {
	cookie, _, _ := strings.Cut(q.Do("POST "+newLink(q), "").Expect(http.StatusSeeOther).Header.Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}

func TestALinkWorksOnceAndNotByGET(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.PublicURL = "https://limits.example.com/" })
	link := newLink(q)
	assert.Empty(t, q.Do("GET "+link, "").Expect(http.StatusOK).Header.Get("Set-Cookie"))
	q.Do("POST "+link, "", "Sec-Fetch-Site: cross-site").Expect(http.StatusForbidden)

	entered := q.Do("POST "+link+"?next=//elsewhere.example", "").Expect(http.StatusSeeOther)
	assert.Equal(t, "/console", entered.Header.Get("Location"))
	assert.Contains(t, entered.Header.Get("Set-Cookie"), "HttpOnly; Secure; SameSite=Lax")
	q.Do("POST "+link, "").Expect(http.StatusNotFound)

	late := newLink(q)
	q.Clock.Advance(auth.LinkLifetime)
	q.Do("POST "+late, "").Expect(http.StatusNotFound)
}

func TestASessionHoldsOnEveryInstanceUntilItEnds(t *testing.T) {
	q := start(t)
	assert.NotContains(t, q.Do("GET "+keyPage, "").Expect(http.StatusUnauthorized).Body, "Acme")

	signedOut, expired := signIn(q), signIn(q)
	q.Peer().Do("GET "+keyPage, "", signedOut).Expect(http.StatusOK)
	q.Do("POST /console/sign-out", "", signedOut).Expect(http.StatusSeeOther)
	q.Do("GET "+keyPage, "", signedOut).Expect(http.StatusUnauthorized)
	q.Do("GET "+keyPage, "", expired).Expect(http.StatusOK)
	q.Clock.Advance(auth.SessionLifetime)
	q.Do("GET "+keyPage, "", expired).Expect(http.StatusUnauthorized)
}

func TestTheCheckTheAPIAndThePageAgree(t *testing.T) {
	q := start(t)
	q.Passes(2, byKey)
	q.Apply("plans: [{name: basic, rules: [{name: hour, limit: 10, window: 1h}]}]")
	q.Passes(4, byKey)

	assert.Contains(t, q.Check(byKey).Body, `"used":7,"remaining":3`)
	assert.Contains(t, q.API("GET /accounts/acme/keys/main/usage", "").Body, `"used":7,"remaining":3`)
	page := q.Do("GET "+keyPage, "", signIn(q)).Body
	assert.Contains(t, page, "7 of 10 used")
	assert.Contains(t, page, "3 left")
	assert.Contains(t, page, "&lt;b&gt;Acme&lt;/b&gt;")
}

func TestAStreamFollowsChecksAndEndsWithTheSession(t *testing.T) {
	q := start(t)
	session := signIn(q)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, q.URL+keyPage, http.NoBody)
	require.NoError(t, err)
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Cookie": {strings.TrimPrefix(session, "Cookie: ")}}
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
	q.Passes(4, byKey)
	await(`<dd id="refusal-rate">25%</dd>`)
	q.Do("POST /console/sign-out", "", session)
	await("event: gone")
}
