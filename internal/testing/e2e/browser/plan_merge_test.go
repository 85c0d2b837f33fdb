package browser_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestTwoOperatorsEditDifferentRules(t *testing.T) {
	server := serve(t)
	first := join(t, server.Link, "first@example.com")
	first.Navigate(server.URL + "/console/new/operator")
	first.Type("#field-email", "second@example.com")
	first.Choose("#field-role", "admin")
	first.Follow("#submit")
	second := join(t, first.Text("#secret code"), "")
	for _, tab := range []*chrome.Tab{first, second} {
		tab.AddLatency(250 * time.Millisecond)
		tab.Navigate(server.URL + "/console/plans/basic/edit")
	}

	first.Type("#field-rules-0-limit", "7")
	first.Type("#field-description", "One\nTwo")
	first.Follow("#review")
	second.Type("#field-rules-1-limit", "99")
	second.Follow("#review")
	first.Follow("#save")
	first.WaitText("#flash", "The plan is saved as version 2.")

	second.Follow("#save")
	second.WaitContains("#overtaken", "first@example.com saved version 2", "7 requests an hour")
	second.WaitGone("#conflicts")
	second.Follow("#keep-editing")
	assert.Equal(t, "7", second.Value("#field-rules-0-limit"))
	assert.Equal(t, "One\nTwo", second.Value("#field-description"))
	second.Follow("#review")
	second.Follow("#save")
	second.WaitContains("#rules", "7 requests an hour", "99 requests a month")
	assert.Contains(t, string(server.Admin(t, http.MethodGet, "/plans/basic", "")), `"description":"One\nTwo"`)
}

func TestReviewingLossesAndConflicts(t *testing.T) {
	server := serve(t)
	server.Apply(t, `accounts: [{name: acme, overrides: [{rule: hour, extra: 5}, {rule: monthly, limit: 50}]}]`)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 422")
	tab.Navigate(server.URL + "/console/plans/pro/edit")
	tab.Type("#field-description", "One\nTwo")
	tab.Click("#editor summary")
	tab.Click("#field-anonymous")
	tab.CheckAccessibility("plan-description")
	server.Admin(t, http.MethodPut, "/plans/pro", `{"description": "Theirs", "rules": [{"name": "monthly", "limit": 2000, "window": "month"}]}`)
	tab.Follow("#review")
	tab.WaitContains("#conflicts", "description", "Theirs", "Two")
	tab.CheckAccessibility("plan-conflict")
	tab.Follow("#save")
	tab.CheckAccessibility("plan-anonymous")
	openSection(tab, "/console/plans")
	tab.CheckAccessibility("plans-anonymous")

	tab.Navigate(server.URL + "/console/accounts/acme/edit")
	tab.Choose("#field-plan", "pro")
	tab.Follow("#submit")
	tab.WaitContains("#problems", "hour + 5 will be deleted", "monthly = 50 will be deleted")
	tab.CheckAccessibility("account-move")

	tab.Navigate(server.URL + "/console/plans/basic/edit")
	tab.Click("#quotas summary")
	tab.Type("#field-rules-1-name", "quota")
	tab.Follow(`[aria-label="Remove rate limit 1"]`)
	tab.Follow("#review")
	tab.WaitContains("#losses", "acme: hour + 5 is deleted")
	tab.WaitContains("#impact", "follow a rule to its new name: 1.")
	tab.CheckAccessibility("plan-losses")
}
