package app_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// These are the callers. Every path names acme's key "private". The key holder has acme's
// other key. The stranger has a portal link to another account, to which the member has signed in by email.
const (
	nobody   = "nobody"
	checker  = "check token"
	reader   = "viewer token"
	viewer   = "viewer"
	holder   = "key holder"
	stranger = "stranger"
	member   = "member"
	// The provisioner's token may change accounts, so its writes name one that no other route does.
	provisioner = "provision token"
	// The expired token was an admin's, and is served only what nobody is.
	expired = "expired token"
	script  = "API key"
)

var everyone = []string{nobody, checker, reader, provisioner, expired, viewer, holder, stranger, member, script}

// expectations lists the callers that may use each route. The list is empty for routes
// that only admins may use.
var expectations = []struct {
	served []string
	routes string
}{
	{everyone, `
		GET /  GET /healthz  HEAD /healthz  GET /readyz  HEAD /readyz  GET /static/*file
		GET /api/v1/openapi.json  GET /api/v1/openapi.yaml  GET /api/v1/openapi-3.0.json  GET /api/v1/openapi-3.0.yaml
		GET /console/sign-in  POST /console/sign-in  GET /console/enter/:link
		GET /portal/sign-in  POST /portal/sign-in  GET /portal/enter/:link  GET /portal/logo
		GET /console/sso  GET /portal/sign-up  POST /portal/sign-up  GET /portal/link-sent`},
	{[]string{script}, `GET /portal/api/usage`},
	{[]string{member}, `
		GET /portal/people  GET /portal/people/invite  POST /portal/people/invite
		GET /portal/people/remove  POST /portal/people/alerts  GET /portal/switch  POST /portal/switch`},
	// This would remove a colleague, so it is sent without naming one.
	{nil, `POST /portal/people/remove`},
	{nil, `GET /console/mail  POST /console/mail  GET /console/mail/test  POST /console/mail/test  GET /api/v1/mail  POST /api/v1/mail/test`},
	{[]string{checker, reader, provisioner}, `GET /metrics`},
	{nil, `GET /debug/pprof/profile  GET /debug/pprof/heap`},
	{[]string{viewer}, `
		GET /console  GET /console/plans  GET /console/plans/:plan  GET /console/plans/:plan/compare
		GET /console/usage.csv  GET /console/accounts  GET /console/accounts/:account  GET /console/accounts/:account/usage.csv
		GET /console/keys  GET /console/accounts/:account/keys/:key  GET /console/accounts/:account/keys/:key/usage.csv
		GET /console/requests  GET /console/try  POST /console/try  GET /console/tokens  GET /console/operators  GET /console/audit`},
	{[]string{reader}, `
		GET /api/v1/config  GET /api/v1/plans/:plan/usage
		POST /api/v1/plans/:plan/preview
		GET /api/v1/keys
		GET /api/v1/tokens  GET /api/v1/operators  GET /api/v1/requests  GET /api/v1/settings  GET /api/v1/overview  GET /api/v1/try  GET /api/v1/audit
		GET /api/v1/usage`},
	{[]string{holder, stranger, member}, `GET /portal  GET /portal/usage  GET /portal/usage.csv`},
	{[]string{stranger, member}, `
		GET /portal/keys  POST /portal/keys  GET /portal/plan  GET /portal/new-key  POST /portal/new-key
		GET /portal/ask-for-plan  POST /portal/ask-for-plan  GET /portal/ask-for-more  POST /portal/ask-for-more`},
	// These routes need a valid link, or a sign-in that the same browser has begun.
	{nil, `
		POST /console/enter/:link  POST /portal/enter/:link  GET /console/join/:link  POST /console/join/:link  GET /console/sso/callback
		GET /portal/confirm/:link  POST /portal/confirm/:link  GET /portal/unsubscribe/:token  POST /portal/unsubscribe/:token`},
	// These routes are for the key's own customer.
	{nil, `
		GET /portal/keys/:key  GET /portal/keys/:key/usage  GET /portal/keys/:key/usage.csv  GET /portal/keys/:key/edit  POST /portal/keys/:key/edit
		GET /portal/keys/:key/rotate  POST /portal/keys/:key/rotate  GET /portal/keys/:key/revoke  POST /portal/keys/:key/revoke
		GET /portal/keys/:key/restrict  POST /portal/keys/:key/restrict
		GET /portal/keys/:key/pause  POST /portal/keys/:key/pause  POST /portal/keys/:key/resume`},
	{nil, `
		GET /console/new/plan  POST /console/new/plan  GET /console/plans/:plan/edit  POST /console/plans/:plan/edit
		GET /console/plans/:plan/delete  POST /console/plans/:plan/delete  GET /console/new/account  POST /console/new/account
		GET /console/accounts/:account/edit  POST /console/accounts/:account/edit
		GET /console/accounts/:account/suspend  POST /console/accounts/:account/suspend  POST /console/accounts/:account/resume
		GET /console/accounts/:account/delete  POST /console/accounts/:account/delete  POST /console/accounts/:account/portal-link
		GET /console/accounts/:account/new-override  POST /console/accounts/:account/new-override
		GET /console/accounts/:account/next-plan  POST /console/accounts/:account/next-plan  POST /console/accounts/:account/cancel-next-plan
		POST /console/accounts/:account/remove-override  GET /console/accounts/:account/top-up  POST /console/accounts/:account/top-up
		GET /console/accounts/:account/counter  POST /console/accounts/:account/counter
		GET /console/accounts/:account/new-key  POST /console/accounts/:account/new-key
		GET /console/accounts/:account/keys/:key/edit  POST /console/accounts/:account/keys/:key/edit
		GET /console/accounts/:account/keys/:key/rotate  POST /console/accounts/:account/keys/:key/rotate
		GET /console/accounts/:account/keys/:key/revoke  POST /console/accounts/:account/keys/:key/revoke
		GET /console/requests/:id/grant  POST /console/requests/:id/grant  POST /console/requests/:id/decline
		GET /console/new/token  POST /console/new/token  GET /console/tokens/:token/delete  POST /console/tokens/:token/delete
		GET /console/new/operator  POST /console/new/operator  GET /console/operators/role  POST /console/operators/role
		POST /console/operators/link  GET /console/operators/remove  POST /console/operators/remove
		GET /console/settings  POST /console/settings`},
	{nil, `
		PUT /api/v1/counters  POST /api/v1/config/apply  PUT /api/v1/plans/:plan  DELETE /api/v1/plans/:plan  PUT /api/v1/plans/:plan/counters/:rule
		DELETE /api/v1/accounts/:account
		PUT /api/v1/accounts/:account/counters/:rule
		POST /api/v1/tokens  DELETE /api/v1/tokens/:token
		POST /api/v1/operators  PATCH /api/v1/operators/:email  DELETE /api/v1/operators/:email  POST /api/v1/operators/:email/password-links
		POST /api/v1/requests/:id/grant  POST /api/v1/requests/:id/decline  PATCH /api/v1/settings`},
	{[]string{viewer}, `GET /console/events  GET /console/billing  GET /console/billing/export`},
	{[]string{reader}, `GET /api/v1/events  GET /api/v1/billing`},
	{[]string{stranger, member}, `GET /portal/events  GET /portal/first-request`},
	{[]string{viewer}, `POST /console/plans  POST /console/accounts  POST /console/keys  POST /console/events  POST /console/requests  POST /console/audit`},
	{[]string{reader}, `POST /api/v1/keys/lookup`},
	{[]string{viewer}, `
		GET /console/accounts/:account/credits  GET /console/accounts/:account/limits  GET /console/accounts/:account/keys
		GET /console/accounts/:account/billing  GET /console/accounts/:account/activity  GET /console/accounts/:account/settings
		POST /console/billing  POST /console/accounts/:account/keys`},
	{[]string{stranger, member}, `GET /portal/credits  GET /portal/billing`},
	{nil, `GET /console/accounts/:account/new-credit  POST /console/accounts/:account/new-credit`},
	{[]string{reader}, `GET /api/v1/plans/:plan/shadow-refusals`},
	{nil, `POST /console/plans/:plan/rules/:rule/enforce  POST /api/v1/plans/:plan/rules/:rule/enforce`},
	{nil, `
		GET /console/events/thresholds  POST /console/events/thresholds  GET /console/webhooks  GET /console/new/webhook  POST /console/new/webhook
		GET /console/webhooks/:webhook  GET /console/webhooks/:webhook/edit  POST /console/webhooks/:webhook/edit
		GET /console/webhooks/:webhook/delete  POST /console/webhooks/:webhook/delete  POST /console/webhooks/:webhook/test
		GET /api/v1/webhooks  POST /api/v1/webhooks  GET /api/v1/webhooks/:webhook  PATCH /api/v1/webhooks/:webhook
		DELETE /api/v1/webhooks/:webhook  POST /api/v1/webhooks/:webhook/test  GET /api/v1/webhooks/:webhook/deliveries`},
	{[]string{viewer}, `GET /console/networks  POST /console/networks`},
	{[]string{reader}, `GET /api/v1/networks`},
	{nil, `
		GET /console/new/network  POST /console/new/network  POST /console/networks/block  POST /console/networks/:id/remove
		GET /console/networks/remove  POST /console/networks/remove  POST /api/v1/networks  DELETE /api/v1/networks/:id
		GET /console/accounts/:account/keys/:key/restrict  POST /console/accounts/:account/keys/:key/restrict
		GET /console/accounts/:account/keys/:key/pause  POST /console/accounts/:account/keys/:key/pause
		POST /console/accounts/:account/keys/:key/resume`},
	{[]string{viewer}, `GET /console/search  POST /console/search`},
	{[]string{viewer}, `GET /console/gateway`},
	{[]string{reader, provisioner}, `
		GET /api/v1/plans  GET /api/v1/plans/:plan  GET /api/v1/plans/:plan/versions  GET /api/v1/accounts  GET /api/v1/accounts/:account
		GET /api/v1/accounts/:account/usage  GET /api/v1/accounts/:account/billing-periods  GET /api/v1/accounts/:account/keys
		GET /api/v1/accounts/:account/keys/:key  GET /api/v1/accounts/:account/keys/:key/usage  GET /api/v1/accounts/:account/events
		GET /api/v1/accounts/:account/credits  GET /api/v1/accounts/:account/balance  GET /api/v1/accounts/:account/shadow-refusals`},
	{[]string{provisioner}, `
		POST /api/v1/accounts  PATCH /api/v1/accounts/:account  POST /api/v1/accounts/:account/overrides  POST /api/v1/accounts/:account/top-ups
		POST /api/v1/accounts/:account/credits  POST /api/v1/accounts/:account/portal-links  POST /api/v1/accounts/:account/requests
		POST /api/v1/accounts/:account/keys  PATCH /api/v1/accounts/:account/keys/:key  POST /api/v1/accounts/:account/keys/:key/rotate
		DELETE /api/v1/accounts/:account/keys/:key`},
	{nil, `POST /console/first-run  GET /console/first-run/arrival`},
	// Signing out returns no page, and comes last because it ends the sessions.
	{nil, `POST /console/sign-out  POST /portal/sign-out`},
}

var paths = strings.NewReplacer("GET /portal/people/remove", "GET /portal/people/remove?email=ann@example.com",
	":plan", "basic", ":account", "acme", ":key", "private", ":rule", "monthly", ":token", "check",
	":email", "viewer@example.com", ":id", "1", ":link", "unknown", "*file", "logo.svg", ":webhook", "desk")

func isRefusal(r apptest.Response) bool {
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, r.Status) ||
		strings.Contains(r.Header.Get("Location"), "/sign-in")
}

func TestNobodyReadsOrChangesWhatIsNotTheirs(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, signup: true, rules: [{name: monthly, limit: 9, window: month}]}]
accounts:
  - {name: acme, plan: basic, keys: [{name: private}, {name: shared, secret: the-key-that-is-pasted}]}
  - {name: other, plan: basic, emails: [ann@example.com]}
  - {name: provisioned, plan: basic, keys: [{name: private}]}`, allowPrivateWebhooks, apptest.WithMail, apptest.WithSSO)
	q.API("POST /accounts/acme/requests", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusCreated)
	q.API("POST /networks", `{"cidr": "192.0.2.1", "action": "block"}`).Expect(http.StatusCreated)
	q.API("PATCH /settings", `{"logo": "R0lGODlh"}`).Expect(http.StatusOK)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	q.API("POST /webhooks", `{"name": "desk", "url": "`+receiver.URL+`"}`).Expect(http.StatusCreated)
	bearer := func(role string) string {
		return "Authorization: Bearer " + q.API("POST /tokens", `{"name": "`+role+`", "role": "`+role+`"}`).Secret()
	}
	credentials := map[string]string{
		nobody: "X-Nothing: 1", checker: bearer("check"), reader: bearer("viewer"),
		viewer: q.SignIn("viewer").Cookie(), holder: q.KeyHolder("the-key-that-is-pasted").Cookie(), stranger: q.Customer("other").Cookie(),
		member: q.Member("ann@example.com").Cookie(), provisioner: bearer("provision"), script: "X-API-Key: the-key-that-is-pasted",
		expired: "Authorization: Bearer " + q.API("POST /tokens", `{"name": "expired", "role": "admin", "expires_at": "2026-03-10T12:00:01Z"}`).Secret(),
	}
	q.Clock.Advance(time.Second)
	auditOfOthers := func() []string {
		return testenv.Query[string](t, q.Config.DatabaseURL, "SELECT id::text FROM audit WHERE name NOT LIKE 'provisioned%' ORDER BY id")
	}
	audit := auditOfOthers()

	var expected []string
	for _, expectation := range expectations {
		for words := range slices.Chunk(strings.Fields(expectation.routes), 2) {
			route := strings.Join(words, " ")
			expected = append(expected, route)
			for who, credential := range credentials {
				request := paths.Replace(route)
				if who == provisioner && words[0] != http.MethodGet {
					request = strings.Replace(request, "acme", "provisioned", 1)
				}
				response := q.Do(request, "{}", credential)
				assert.Equal(t, slices.Contains(expectation.served, who), !isRefusal(response), "%s as %s: %d", route, who, response.Status)
				if who != viewer && who != reader && who != provisioner {
					assert.NotRegexp(t, `/private|>private|acme-private`, response.Body, "%s as %s", route, who)
				}
			}
			if words[0] == http.MethodPost && (strings.HasPrefix(words[1], "/console") || strings.HasPrefix(words[1], "/portal")) {
				forged := q.Do(paths.Replace(route), "", credentials[stranger], "Origin: https://elsewhere.example")
				assert.Equal(t, "This form was sent from another site.\n", forged.Body, route)
			}
		}
	}

	require.ElementsMatch(t, expected, q.Routes(), "every route needs an expectation")
	assert.Equal(t, audit, auditOfOthers())
	q.Do("GET /api/v1/config?hashes=true", "", credentials[reader]).Expect(http.StatusForbidden)
	assert.Empty(t, q.Log.String())
}

// answerWithoutBody announces a large body, sends none of it, and returns the
// answer. A server that starts to read the body answers "100 Continue".
func answerWithoutBody(t *testing.T, q *apptest.Instance, route, credential string) (status int, body string) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(q.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: quotaline\r\n%s\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
		"Content-Length: 1000000\r\nExpect: 100-continue\r\n\r\n", paths.Replace(route), credential)
	require.NoError(t, err)
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func TestTheAPINamesTheMissingRoleBeforeItReadsABody(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	tokens := map[string]string{}
	for _, role := range []string{"check", "viewer", "provision"} {
		tokens[role] = "Authorization: Bearer " + q.API("POST /tokens", `{"name": "`+role+`", "role": "`+role+`"}`).Secret()
	}
	for _, route := range q.Routes() {
		if !strings.Contains(route, " /api/v1/") || slices.Contains(servedBy(route), nobody) {
			continue
		}
		var needed string
		var refused []string
		switch reads, provisions := slices.Contains(servedBy(route), reader), slices.Contains(servedBy(route), provisioner); {
		case reads && provisions:
			needed, refused = "admin, viewer or provision", []string{"check"}
		case reads:
			needed, refused = "admin or viewer", []string{"check", "provision"}
		case provisions:
			needed, refused = "admin or provision", []string{"check", "viewer"}
		default:
			needed, refused = "admin", []string{"check", "viewer", "provision"}
		}
		for _, role := range refused {
			status, body := answerWithoutBody(t, q, route+"?dry_run&unknown=1", tokens[role])
			assert.Equal(t, http.StatusForbidden, status, "%s as %s", route, role)
			assert.Contains(t, body, `this needs the role `+needed+`, not \"`+role, route)
		}
	}
	status, _ := answerWithoutBody(t, q, "POST /api/v1/plans/:plan/preview", tokens["viewer"])
	assert.Equal(t, http.StatusContinue, status)
}

func TestFormsAreAuthorizedBeforeTheyAreRead(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: basic}]
accounts: [{name: acme, plan: basic, keys: [{name: private}, {name: shared, secret: the-key-that-is-pasted}]}]`)
	sessions := map[string]string{nobody: "X-Nothing: 1", viewer: q.SignIn("viewer").Cookie(), holder: q.KeyHolder("the-key-that-is-pasted").Cookie()}
	for _, route := range q.Routes() {
		refusals := []int{http.StatusSeeOther, http.StatusForbidden}
		if strings.HasSuffix(route, "/:link") || strings.HasSuffix(route, "/unsubscribe/:token") { // anyone may send these a small form
			refusals = []int{http.StatusUnprocessableEntity}
		}
		isForm := strings.HasPrefix(route, "POST /console") || strings.HasPrefix(route, "POST /portal")
		for who, session := range sessions {
			if isForm && !strings.HasSuffix(route, "/sign-out") && !slices.Contains(servedBy(route), who) {
				status, _ := answerWithoutBody(t, q, route, session)
				assert.Contains(t, refusals, status, "%s as %s", route, who)
			}
		}
	}
}

// servedBy returns the callers that the expectations list for a route.
func servedBy(route string) []string {
	for _, expectation := range expectations {
		for words := range slices.Chunk(strings.Fields(expectation.routes), 2) {
			if strings.Join(words, " ") == route {
				return expectation.served
			}
		}
	}
	return nil
}
