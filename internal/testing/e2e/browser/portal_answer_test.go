package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// A small phone's screen.
const phoneWidth, phoneHeight = 375, 667

func TestOnAPhoneACustomerSeesWhatIsLeftAndWhenItRunsOutWithoutScrolling(t *testing.T) {
	server := serve(t)
	server.Apply(t, `
plans:
  - {name: basic, rules: [{name: minute, limit: 2, window: 1m, algorithm: sliding_log}, {name: monthly, included: 600000, limit: 1000000, window: month}]}
  - {name: pro, listed: true, rules: [{name: minute, limit: 900, window: 1m}, {name: monthly, limit: 5000000, window: month}]}`)
	for range 3 {
		server.Check(t, secret)
	}
	server.Admin(t, http.MethodPut, "/accounts/acme/counters/monthly", `{"used": 918000}`)

	tab := chrome.Open(t, portalLink(t, server, "acme"))
	assertAnswerIsInView := func(page string) {
		tab.SetViewport(phoneWidth, chrome.Light)
		tab.WaitText("#left", "82,000 requests left")
		tab.WaitContains("#verdict", "Runs out ", " days before it resets")
		assert.LessOrEqual(t, chrome.Eval[float64](tab, `document.getElementById("remedy").getBoundingClientRect().bottom + scrollY`), float64(phoneHeight), page)
		tab.CheckAccessibility("answer-" + page)
	}
	tab.WaitContains("#cause-minute", "main hit 2 requests a minute", "The plan “pro” allows 900")
	tab.WaitVisible("#quota-chart canvas")
	tab.WaitVisible("#peak-chart-minute canvas")
	assertAnswerIsInView("account")

	tab.Follow("#cause-minute .count")
	tab.WaitContains("#filters", "minute")
	tab.WaitText("#refused", "1")

	tab.Navigate(server.URL + "/portal/keys/main")
	assertAnswerIsInView("key")

	tab.Follow("#sign-out")
	tab.Type("#field-key", secret)
	tab.Follow("#submit")
	assertAnswerIsInView("holder")
}
