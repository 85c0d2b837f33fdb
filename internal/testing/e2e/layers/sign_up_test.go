package layers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// publishPortal runs the nginx server that the manual puts on the internet, without its TLS.
func publishPortal(t *testing.T, public, private string) {
	t.Helper()
	documented := harness.Markdown(harness.ReadRepoFile(t, "docs/running/security.md")).Code(t, "nginx")
	startNginx(t, testenv.Folder(t), strings.NewReplacer("443 ssl", public, "127.0.0.1:8080", private).Replace(documented))
	statusOf := func(path string) int {
		answer, _ := send(t.Context(), "127.0.0.1", "GET "+public+path, "")
		return answer.status
	}
	harness.WaitFor(t, "the portal to be public", http.StatusOK, func() int { return statusOf("/portal/sign-in") })
	for _, path := range []string{"/", "/console/sign-in", "/check", "/api/v1/openapi.json", "/portal/../console/sign-in"} {
		assert.Equal(t, http.StatusForbidden, statusOf(path), path)
	}
	for _, path := range []string{"/check/envoy/../../portal/sign-in", "/check/envoy/%2e%2e/%2e%2e/portal/sign-in"} {
		assert.Equal(t, http.StatusOK, statusOf(path), "%s is the portal's page, and not a check's 401", path)
	}
}

func TestAStrangerSignsUpCallsThroughNginxAndIsKeptInformed(t *testing.T) {
	t.Parallel()
	const stranger = "stranger@example.com"
	mail := mailtest.Start(t)
	config := writeConfig(t, "[{name: basic, signup: true, rules: [{name: monthly, limit: 10, window: month}]}, {name: edge}]")
	private, public := testenv.FreeAddress(t), testenv.FreeAddress(t)
	d := deploy(t, nginx, config, append(harness.MailFlags(mail), "--listen", private, "--public-url", "http://"+public)...)
	d.quotaline.URL, d.quotaline.Link = "http://"+private, strings.Replace(d.quotaline.Link, public, private, 1)
	publishPortal(t, public, private)
	d.quotaline.Apply(t, `settings: {product_name: Snip, terms_url: "https://example.com/terms", api_url: "http://`+d.api+`/links?limit=1&order=new"}`)

	tab := chrome.Open(t, "http://"+public+"/portal")
	tab.CheckAccessibility("portal-sign-in-by-email")
	tab.Follow("#sign-up")
	tab.CheckAccessibility("sign-up")
	tab.Type("#field-email", stranger)
	tab.ExpectNavigation(func() { tab.DoubleClick("#submit") })
	tab.WaitContains("main", "A link is on its way to "+stranger)
	tab.CheckAccessibility("sign-up-link-sent")

	tab.Navigate(mail.Next(stranger).Link())
	tab.CheckAccessibility("sign-up-confirm")
	tab.Click("#field-terms")
	tab.ExpectNavigation(func() { tab.DoubleClick("#submit") })
	tab.WaitText("#arrival", "Waiting for the first request…")
	key := tab.Text("#secret code")
	tab.Reload()
	tab.WaitText("#secret code", key)
	tab.CheckAccessibility("sign-up-first-key")

	// The account's month would otherwise end during a run at midnight on the first.
	accounts := harness.Decode[struct{ Items []struct{ Name string } }](t, d.quotaline.Admin(t, http.MethodGet, "/accounts?search="+stranger, ""))
	d.quotaline.Admin(t, http.MethodPatch, "/accounts/"+accounts.Items[0].Name, `{"billing_anchor": "`+harness.MidmonthAnchor()+`"}`)

	tab.Click(`[data-language="curl"] button`)
	assert.Contains(t, harness.Shell(chrome.Eval[string](tab, "getSelection().toString()")).Output(t), "200 OK")
	assert.Equal(t, []string{"GET /links?limit=1&order=new"}, d.takeRoutes())
	tab.WaitContains("#arrival", "Your first request arrived, and was allowed.")
	for range 8 {
		d.expect(t, http.StatusOK, "GET /links", "", "X-API-Key: "+key)
	}

	warning := mail.Next(stranger)
	assert.Equal(t, "Reached 80% of the monthly quota", warning.Subject)
	tab.Navigate(warning.Link())
	tab.Follow("#rule-monthly .ask")
	tab.Type("#field-amount", "500")
	tab.Follow("#submit")

	operator := tab.NewTab(d.quotaline.Link)
	operator.Type("#field-email", "first@example.com")
	operator.Type("#field-password", "the-password-of-tests")
	operator.Follow("#submit")
	operator.Navigate(d.quotaline.URL + "/console/requests")
	operator.Follow(".grant")

	answer := mail.Next(stranger)
	assert.Equal(t, "Request granted: 500 more (monthly quota)", answer.Subject)
	operator.Navigate(d.quotaline.URL + "/console/mail")
	operator.WaitContains("#results li:first-child", "Request granted", "Sent")
	operator.CheckAccessibility("mail-log")
	assert.Len(t, mail.Messages(), 3)
	operator.Navigate(d.quotaline.URL + "/console/events")
	operator.WaitContains("#results", "Signed up for the plan basic", stranger)
	operator.CheckAccessibility("events-of-a-sign-up")
	tab.BringToFront()
	tab.Navigate(answer.Link())
	tab.WaitContains("#requests", "Granted")
}
