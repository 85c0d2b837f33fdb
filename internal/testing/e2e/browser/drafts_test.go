package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestADraftSurvivesBackAReloadAndSigningOut(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	assertKept := func(when string) {
		tab.WaitVisible("#draft")
		assert.Equal(t, []string{"7", "42"}, []string{tab.Value("#field-rules-0-limit"), tab.Value("#field-rules-1-limit")}, when)
	}
	tab.Navigate(server.URL + "/console/plans/basic/edit")
	tab.Type("#field-rules-0-limit", "7")
	tab.Follow("#add-rule")
	tab.Type("#field-rules-1-limit", "42")
	tab.Follow("#review")
	tab.Back()
	assertKept("after Back")
	tab.CheckAccessibility("plan-draft")
	tab.Reload()
	assertKept("after a reload")

	tab.Follow("#review")
	other := tab.NewTab(server.URL + "/console/plans")
	other.Follow("#sign-out")
	tab.BringToFront()
	tab.Follow("#save")
	tab.WaitContains("main", "Your session has ended, so nothing was changed.")
	tab.CheckAccessibility("session-ended")
	tab.Type("#field-email", "first@example.com")
	tab.Type("#field-password", password)
	tab.Follow("#submit")
	assertKept("after signing in again")

	tab.Follow("#review")
	tab.Follow("#save")
	assert.Regexp(t, `"limit":7,.*"limit":42,`, string(server.Admin(t, http.MethodGet, "/plans/basic", "")))

	tab.Back()
	tab.WaitText("h1", "Edit basic")
	tab.WaitGone("#draft")
}

func TestADraftEndsWhenItIsSavedOrDiscarded(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	hasDraft := func() bool { return chrome.Eval[bool](tab, `Boolean(document.getElementById("draft"))`) }
	tab.Navigate(server.URL + "/console/accounts/acme/edit")
	tab.Type("#field-display_name", "A slip")
	tab.Reload()
	assert.Equal(t, "A slip", tab.Value("#field-display_name"))
	tab.Follow("#draft button")
	assert.Equal(t, "Acme", tab.Value("#field-display_name"))

	tab.Type("#field-display_name", "Another slip")
	tab.Follow("#submit")
	tab.WaitText("h1", "Another slip")
	tab.Back()
	tab.Type("#field-display_name", "Acme")
	assert.False(t, hasDraft())
	tab.Follow("#submit")
	tab.WaitText("h1", "Acme")
}

func TestACustomersDraftOutlivesTheirSession(t *testing.T) {
	server := serve(t)
	tab := chrome.Open(t, portalLink(t, server, "acme"))
	tab.Follow("#rule-monthly .ask")
	tab.Type("#field-message", "We launch today.")
	tab.NewTab(server.URL + "/portal").Follow("#sign-out")
	tab.BringToFront()
	tab.Follow("#submit")
	tab.WaitContains("main", "Your session has ended")

	tab.Navigate(portalLink(t, server, "acme"))
	tab.Follow("#rule-monthly .ask")
	assert.Equal(t, "We launch today.", tab.Value("#field-message"))
}
