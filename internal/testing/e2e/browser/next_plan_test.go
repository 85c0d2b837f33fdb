package browser_test

import (
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestCustomerDetailsAndAScheduledChangeOfPlan(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/acme/edit")
	tab.Type("#field-external_id", "cus_Q1x7")
	tab.Type("#field-emails", "Ann@example.com, billing@example.com")
	tab.Type("#field-metadata", "crm: 4711\nowner: Jo Doe")
	tab.CheckAccessibility("account-edit-details")
	tab.Follow("#submit")
	tab.WaitContains("#customer", "cus_Q1x7", "ann@example.com, billing@example.com", "owner: Jo Doe")

	tab.Follow("#schedule")
	tab.Choose("#field-next_plan-plan", "pro")
	tab.Type("#field-next_plan-at", "2090-01-15")
	tab.CheckAccessibility("account-schedule")
	tab.Follow("#submit")
	tab.WaitContains("#next-plan", "The plan changes to pro on Jan 15, 2090")
	tab.CheckAccessibility("account-next-plan")

	tab.Follow(".portal-link")
	customer := chrome.Open(t, tab.Text("#secret code"))
	customer.WaitContains("#next-plan", "Your plan changes to pro on Jan 15, 2090")
	customer.CheckAccessibility("portal-next-plan")

	tab.Follow("#next")
	tab.Follow(".cancel-next-plan")
	tab.WaitContains("main", "You cancelled the change of plan")
}
