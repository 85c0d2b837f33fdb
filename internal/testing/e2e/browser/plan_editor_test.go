package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestEditingAPlan(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 422")
	tab.Navigate(server.URL + "/console/plans/basic/edit")

	tab.Follow("#add-rule")
	tab.Type("#field-rules-1-limit", " 10,000 ")
	tab.Type("#field-rules-1-window", "week")
	tab.WaitContains("#warnings-1", "a sliding window of 7d, counted per key")
	tab.CheckAccessibility("plan-warning")
	tab.Type("#field-rules-1-window", "5 Minutes")
	tab.WaitContains("#customer-view", "Requests every 5 minutes per key 10,000")
	tab.Follow(`[aria-label="Move rate limit 2 up"]`)
	tab.Follow(`[aria-label="Remove rate limit 2"]`)
	tab.Click(".rule summary")
	tab.Click(`[value="concurrency"]`)
	tab.WaitContains("#customer-view", "Requests at once per key 10,000")
	tab.WaitText("#sentence-0", "· named concurrent · concurrency")
	tab.WaitContains(".rule .sentence", "requests at once for each")
	tab.WaitGone("#field-rules-0-window, #field-rules-0-counts")
	tab.Click(`[value="token_bucket"]`)
	tab.Type("#field-rules-0-burst", "1.000")
	tab.Type("#field-rules-0-routes", "links")
	tab.Follow("#add-cost")
	tab.Type("#field-costs-0-route", "POST /links")

	tab.Follow("#review")
	tab.WaitContains("#problems", "Rate limit 1, routes", "Rate limit 1, burst")
	tab.WaitContains("#field-rules-0-burst-problem", "1.000 could be a decimal")
	assert.Equal(t, " 10,000 ", tab.Value("#field-rules-0-limit"))
	tab.CheckAccessibility("plan-errors")
	tab.Type("#field-rules-0-burst", "1,000")
	tab.Type("#field-rules-0-routes", "POST /links")
	tab.Follow("#review")
	tab.WaitContains("#differences", "10,000 points every 5 minutes per key on POST /links, in bursts of up to 1,000", "POST /links costs 5")
	tab.WaitContains("#impact", "1 account", "start from zero: per-5-minutes.")

	server.Admin(t, http.MethodPut, "/plans/basic", `{"description": "Theirs"}`)
	tab.Follow("#save")
	tab.WaitContains("#overtaken", "saved version 2 while you were editing", "Theirs")
	assert.Contains(t, string(server.Admin(t, http.MethodGet, "/plans/basic", "")), "Theirs")
	tab.CheckAccessibility("plan-review")
	tab.Follow("#save")
	tab.WaitText("#flash", "The plan is saved as version 3.")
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

func TestCreatingAPlanByKeyboardAlone(t *testing.T) {
	server := serve(t)
	tab := chrome.Open(t, server.Link)
	press := func(selector, keys string) {
		tab.TabTo(selector)
		tab.Press(keys)
	}
	enter := func(selector, keys string) {
		tab.TabTo(selector)
		tab.ExpectNavigation(func() { tab.Press(keys + kb.Enter) })
	}
	waitFocus := func(id string) {
		harness.WaitFor(t, "the focus", id, func() string { return chrome.Eval[string](tab, "document.activeElement.id") })
	}
	press("#field-email", "first@example.com")
	enter("#field-password", password)
	enter(`header nav a[href="/console/plans"]`, "")
	enter("#new", "")
	tab.CheckAccessibility("editor-new")

	press("#field-name", "team")
	enter(`[aria-label="Remove quota 1"]`, "")
	waitFocus("add-quota")
	tab.WaitContains("#quotas", "No quotas")
	enter("#add-quota", "")
	waitFocus("field-rules-1-limit")
	tab.Press(kb.End + strings.Repeat(kb.Backspace, len("10,000")) + "1,000,000" + kb.Tab + "t")
	press("#field-rules-0-limit", "20"+kb.Tab+kb.Tab+"second"+kb.Tab+"a"+kb.Tab+kb.Enter)
	press("#field-rules-0-routes", "POST /chat")
	press(`[name="rules[0].algorithm"]`, strings.Repeat(kb.ArrowDown, 3))
	press("#field-rules-0-burst", "50")
	tab.WaitText("#sentence-0", "· named per-second · on POST /chat · token bucket · bursts of 50")
	tab.WaitContains("#customer-view", "team", "Requests a second per account on POST /chat 20", "Tokens a month per account 1,000,000")
	tab.CheckAccessibility("editor-options")

	enter("#review", "")
	tab.CheckAccessibility("editor-review")
	enter("#save", "")
	tab.WaitText("#flash", "The plan is saved as version 1.")
	assert.Regexp(t, `"name":"per-second","limit":20,"window":"1s","algorithm":"token_bucket","burst":50,"per":"account","routes":\["POST /chat"\].*`+
		`"name":"monthly-tokens","limit":1000000,"window":"month"`, string(server.Admin(t, http.MethodGet, "/plans/team", "")))
}

func TestTheEditorFitsTheLongestInputAndNone(t *testing.T) {
	server := serve(t)
	long := strings.Repeat("w", 64)
	server.Apply(t, strings.ReplaceAll(`
plans:
  - name: LONG
    rules:
      - {name: LONG, limit: 1000000000000, window: 1500ms, counts: LONG, per: ip, routes: [/LONG/LONG, /b, /c], by: LONG, limits: {LONG: 5}}
      - {name: quota, window: month, included: 1000000000000, mode: shadow}
      - {name: streams, limit: 5, algorithm: concurrency}
    costs: [{route: /LONG, cost: 1000000000000}, {route: POST /links, cost: 5}]`, "LONG", long))
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/" + long + "/edit")
	tab.CheckAccessibility("editor-longest")
	tab.Navigate(server.URL + "/console/plans/enterprise/edit")
	tab.WaitContains("#editor", "No rate limits", "No quotas", "No prices", "No routes")
	tab.CheckAccessibility("editor-empty")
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
	tab.WaitContains("#preview", "Estimated impact", "The figures leave out something that you are changing")
	tab.WaitText("#accounts-today", "1")
	tab.WaitText("#accounts-new", "2")
	tab.WaitText("#refused-today", "2")
	tab.WaitText("#refused-new", "11")
	tab.WaitContains("#preview tbody tr:last-child", "globex", "Newly rate limited", "monthly")
	tab.WaitContains("#left-out", "hour: it covers some routes")
	tab.CheckAccessibility("plan-preview")
}
