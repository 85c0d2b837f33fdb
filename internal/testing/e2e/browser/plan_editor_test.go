package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestEditingAPlan(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 422")
	tab.Navigate(server.URL + "/console/plans/basic/edit")

	tab.Follow("#add-rule")
	tab.Type("#field-rules-2-limit", " 10,000 ")
	tab.Type("#field-rules-2-window", "week")
	tab.WaitContains("#warnings-2", "a sliding window of 7d, counted per key")
	tab.CheckAccessibility("plan-warning")
	tab.Type("#field-rules-2-window", "5 Minutes")
	tab.WaitText("#sentence-2", "10,000 requests every 5 minutes per key")
	tab.Follow(`[aria-label="Move rule 3 up"]`)
	tab.Follow(`[aria-label="Remove rule 1"]`)
	tab.Click(".rule summary")
	tab.Click(`[value="concurrency"]`)
	tab.WaitText("#sentence-0", "10,000 requests at once per key")
	tab.WaitGone("#field-rules-0-window, #field-rules-0-counts")
	tab.Click(`[value="token_bucket"]`)
	tab.Type("#field-rules-0-burst", "1.000")
	tab.Type("#field-rules-0-routes", "links")
	tab.Follow("#add-cost")
	tab.Type("#field-costs-0-route", "POST /links")

	tab.Follow("#review")
	tab.WaitContains("#problems", "Rule 1, burst", "Rule 1, routes")
	tab.WaitContains("#field-rules-0-burst-problem", "1.000 could be a decimal")
	assert.Equal(t, " 10,000 ", tab.Value("#field-rules-0-limit"))
	tab.CheckAccessibility("plan-errors")
	tab.Type("#field-rules-0-burst", "1,000")
	tab.Type("#field-rules-0-routes", "POST /links")
	tab.Follow("#review")
	tab.WaitContains("#differences", "10,000 points every 5 minutes per key on POST /links, in bursts of up to 1,000", "POST /links costs 5")
	tab.WaitContains("#impact", "1 account", "start from zero: rate.")

	server.Admin(t, http.MethodPut, "/plans/basic", `{"description": "Theirs"}`)
	tab.Follow("#save")
	tab.WaitContains("#overtaken", "saved version 2 while you were editing", "Theirs")
	assert.Contains(t, string(server.Admin(t, http.MethodGet, "/plans/basic", "")), "Theirs")
	tab.CheckAccessibility("plan-review")
	tab.Follow("#save")
	tab.WaitText("#flash", "Version 3 is in force.")
	tab.CheckAccessibility("plan")

	tab.Follow("#version-1 .compare")
	tab.WaitContains("#differences", "3 requests an hour per key on POST /links")
	tab.CheckAccessibility("plan-compare")
	tab.Follow("#roll-back")
	tab.Follow("#save")
	tab.WaitContains("#rules", "3 requests an hour per key on POST /links")

	tab.Follow("#delete")
	tab.WaitContains("main", "A plan in use cannot be deleted")
	tab.WaitGone("#submit")
	tab.Navigate(server.URL + "/console/plans/pro/delete")
	tab.Follow("#submit")
	assert.NotContains(t, tab.Text("#results"), "pro")
	tab.CheckAccessibility("plans")
}

func TestPreviewingNewLimits(t *testing.T) {
	server := serve(t)
	server.Apply(t, `accounts: [{name: globex, plan: basic, billing_anchor: `+harness.MidmonthAnchor()+`, keys: [{name: main, secret: the-main-key-of-globex}]}]`)
	for key, times := range map[string]int{secret: 12, "the-main-key-of-globex": 7} {
		for range times {
			server.Check(t, key)
		}
	}
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/basic/edit")
	tab.Type("#field-rules-0-limit", "2")
	tab.Type("#field-rules-1-limit", "4")
	tab.Follow("#review")
	tab.WaitContains("#preview", "Estimate", "The figures leave out something that you are changing")
	tab.WaitText("#accounts-today", "1")
	tab.WaitText("#accounts-new", "2")
	tab.WaitText("#refused-today", "2")
	tab.WaitText("#refused-new", "11")
	tab.WaitContains("#preview tbody tr:last-child", "globex", "Newly refused", "monthly")
	tab.WaitContains("#left-out", "hour: it covers some routes")
	tab.CheckAccessibility("plan-preview")
}
