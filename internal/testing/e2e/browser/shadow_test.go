package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestTryingARuleInShadowAndEnforcingIt(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/basic/edit")
	tab.Follow("#add-rule")
	tab.Type("#field-rules-1-limit", "2")
	tab.Type("#field-rules-1-window", "day")
	tab.WaitContains("#warnings-1", "this rule will move to Quotas")
	tab.Click(`[aria-label="Rate limit 2"] summary`)
	tab.Click(`[name="rules[1].consistency"][value="divided"]`)
	tab.WaitContains("#warnings-1", "Must be exact for a calendar day")
	days := strings.TrimSuffix(harness.LongWindow(), "d") + " days"
	tab.Type("#field-rules-1-window", days)
	tab.Click(`[name="rules[1].mode"][value="shadow"]`)
	tab.Click(`[name="rules[1].on_failure"][value="local"]`)
	tab.Type("#field-rules-1-name", "rate")
	tab.WaitText("#sentence-1", "Shadow · named rate · divided · fails local")
	assert.NotContains(t, tab.Text("#customer-view"), days)
	tab.CheckAccessibility("plan-enforcement")
	tab.Follow("#review")
	tab.WaitContains("#differences", "fails local, divided, in shadow")
	tab.Follow("#save")
	tab.WaitContains("#shadow-rate .outcome", "It would have rate limited no requests since")

	for range 5 {
		assert.Equal(t, http.StatusOK, server.Check(t, secret).Code)
	}
	tab.Navigate(server.URL + "/console/accounts/acme/limits")
	tab.WaitText("#would-refuse", "3")
	tab.WaitText("#would-refuse-rate", "60%")
	tab.WaitVisible("#shadow-chart canvas")
	tab.WaitContains("#shadow-rate", "Would rate limit", "2 of 2 used")
	tab.CheckAccessibility("account-shadows")

	tab.Follow("#shadow-rate .review")
	tab.WaitText("#shadow-rate tbody tr", "acme 5 3 60%")
	tab.CheckAccessibility("plan-shadows")
	tab.Follow(".enforce")
	tab.WaitText("#flash", "The rule rate is enforced, as version 3.")
	tab.WaitGone("#shadows")
	assert.Equal(t, http.StatusTooManyRequests, server.Check(t, secret).Code)
}
