package browser_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestTheDemoShowsItsKeyReachingA429(t *testing.T) {
	t.Parallel()
	server := harness.Serve("--demo").Start(t)
	server.Admin(t, http.MethodPatch, "/accounts/you", `{"billing_anchor": "`+harness.MidmonthAnchor()+`"}`)

	tab := chrome.Open(t, server.Link)
	tab.WaitText(".stream-state", "Live")
	assert.Equal(t, "/console/accounts/you/keys/curl", tab.Path())
	tab.WaitText("#allowed", "0")
	tab.WaitText("#rule-monthly .remaining", "1,000 left")
	chrome.Eval[bool](tab, "window.neverReloaded = true")

	for range 5 {
		assert.Contains(t, harness.Shell(server.Curl).Output(t), "200 OK")
	}
	assert.Contains(t, harness.Shell(server.Curl).Output(t), "429 Too Many Requests")

	tab.WaitText("#allowed", "5")
	tab.WaitText("#rule-monthly .remaining", "995 left")
	tab.WaitText("#refusal-rate", "16.7%")
	assert.True(t, chrome.Eval[bool](tab, "window.neverReloaded === true"))

	tab.Navigate(server.URL + "/console?range=30d")
	tab.WaitContains("#attention", "sample-farms")
	tab.CheckAccessibility("overview-month")
	tab.Navigate(server.URL + "/console/accounts/sample-travel/limits?range=24h")
	tab.WaitText(".identity .badge", "Demo data")
	tab.CheckAccessibility("demo-account")
	tab.Follow("#shadow-tighter .review")
	tab.WaitContains("#shadow-tighter", "sample-airline", "sample-travel")
	tab.CheckAccessibility("demo-plan")
	tab.Navigate(server.URL + "/console/accounts/sample-farms")
	tab.Follow(".portal-link")
	tab.Navigate(tab.Text("#secret code") + "?next=/portal/plan")
	tab.WaitContains("#requests", "1,500,000 more")
	tab.CheckAccessibility("demo-portal-plan")
	tab.Navigate(server.URL + "/portal")
	tab.WaitContains("#rule-monthly", "Near limit")
	tab.CheckAccessibility("demo-portal")

	tab.Navigate(server.URL + "/console/accounts/sample-studio?range=24h")
	tab.WaitContains("main", "heron")
	tab.CheckAccessibility("demo-prepaid-account")
	openTab(tab, "billing")
	tab.WaitContains("#credits", "Automatic payment")
	tab.Follow(".portal-link")
	tab.Navigate(tab.Text("#secret code") + "?next=/portal")
	tab.WaitContains("main", "Automatic payment", "heron")
	tab.CheckAccessibility("demo-prepaid-portal")
}

func TestTheDemoPrintsItsMail(t *testing.T) {
	t.Parallel()
	server := harness.Serve("--demo").Start(t)
	tab := chrome.Open(t, regexp.MustCompile(`\S+/portal/sign-up`).FindString(server.Stdout()))
	tab.Type("#field-email", "you@example.com")
	tab.Follow("#submit")
	mailedLink := regexp.MustCompile(`\S+/portal/confirm/\w+`)
	harness.WaitUntil(t, "the link to be printed", func() bool { return mailedLink.MatchString(server.Stdout()) })
	tab.Navigate(mailedLink.FindString(server.Stdout()))
	tab.Follow("#submit")
	tab.Click(`[data-language="curl"] button`)
	assert.Contains(t, harness.Shell(chrome.Eval[string](tab, "getSelection().toString()")).Output(t), "200 OK")
	tab.WaitContains("#arrival", "Your first request arrived")
}
