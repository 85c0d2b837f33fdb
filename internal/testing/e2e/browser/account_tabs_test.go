package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// openTab goes to another of an account's tabs.
func openTab(tab *chrome.Tab, name string) {
	tab.Follow(`#account-tabs a[href*="/` + name + `"]`)
}

func TestATopUpByKeyboardAlone(t *testing.T) {
	server := serve(t)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 422")
	tab.Navigate(server.URL + "/console/accounts/acme?tz=Asia/Tokyo")
	tab.TabTo(`#account-tabs a[href*="/limits"]`)
	tab.ExpectNavigation(func() { tab.Press(kb.Enter) })
	tab.TabTo("#rule-monthly .top-up")
	tab.Press(kb.Enter)
	tab.WaitText("#dialog tbody", "Limit 10 11")
	tab.WaitContains("#top-up-end", "09:00 GMT+9")
	tab.Press(kb.Escape)
	tab.WaitGone("#dialog")

	tab.Press(kb.Enter) // The link has the focus again.
	tab.WaitVisible("#dialog")
	tab.Press("2,5")
	tab.WaitText("#dialog tbody", "Limit 10 Enter an amount")
	tab.Press(kb.Enter)
	tab.WaitContains("#field-amount-problem", "Must be a whole number")
	tab.CheckAccessibility("top-up-problem")
	tab.Press("2,5")
	server.Check(t, secret)
	tab.WaitText("#rule-monthly .used", "1 of 10 used")
	tab.Press("00")
	tab.WaitGone("#field-amount-problem")
	tab.WaitText("#dialog tbody", "Limit 10 2,510")
	tab.WaitContains("#top-up-end", "09:00 GMT+9")
	tab.CheckAccessibility("top-up")
	tab.ExpectNavigation(func() { tab.Press(kb.Enter) })

	tab.WaitText("#flash", "You added 2,500 to the quota monthly for this period.")
	tab.WaitText("#rule-monthly .used", "1 of 2,510 used")
	assert.Equal(t, "/console/accounts/acme/limits?tz=Asia%2FTokyo", tab.Path())

	tab.Navigate(server.URL + "/console/accounts/acme/top-up?rule=monthly&next=/console/keys")
	tab.Click(`[data-fill][value="5"]`)
	tab.WaitText("#top-up-effect tbody", "Limit 2,510 2,515")
	tab.CheckAccessibility("top-up-page")
	tab.Follow("#submit")
	assert.Equal(t, "/console/keys", tab.Path())

	server.Admin(t, http.MethodPut, "/accounts/acme/counters/monthly", `{"used": 2515}`)
	server.Check(t, secret)
	tab.Navigate(server.URL + "/console")
	tab.Click("main [data-dialog]")
	tab.Follow("#dialog #submit")
	tab.WaitContains("#flash", "to the quota monthly for this period.")
	assert.Equal(t, "/console", tab.Path())
}

func TestEveryTabOfAnAccountAndTheBill(t *testing.T) {
	server := serve(t)
	server.Apply(t, `
plans:
  - name: llm
    prepaid: true
    prices: [{per_million: {input_tokens: $3, output_tokens: $15}}]
    rules:
      - {name: minute, limit: 600, window: 1m}
      - {name: models, counts: output_tokens, window: month, by: model, limit: 2000000, limits: {large: 1000000, small: 5000000}}
      - {name: input, counts: input_tokens, window: month, included: 1000000}
accounts:
  - name: lingo
    display_name: Lingo
    plan: llm
    external_id: cus_Q1x7
    emails: [billing@example.com]
    billing_anchor: `+harness.MidmonthAnchor()+`
    overrides: [{rule: minute, extra: 300}]
    keys: [{name: search, secret: the-search-key-of-lingo}]`)
	server.Admin(t, http.MethodPost, "/accounts/lingo/credits", `{"id": "pi_1", "amount": "$100", "note": "Card payment"}`)
	for _, tokens := range []int{912_345, 150_000} {
		check := fmt.Sprintf(`{"key": "the-search-key-of-lingo", "route": "POST /v1/chat", "labels": {"model": "large"},
			"units": {"input_tokens": %d, "output_tokens": %d}}`, 2*tokens, tokens)
		_, err := server.TryPost(t.Context(), "/check", json.RawMessage(check))
		require.NoError(t, err)
	}

	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/accounts/lingo?range=7d")
	tab.WaitContains("#summary", "models for model large 91% used", "Balance now $80.84", "Spent this billing period $19.15", "Overage on input: 824,690 input tokens")
	tab.CheckAccessibility("account-usage")
	for _, each := range []struct{ name, section, text string }{
		{"limits", "#rule-models", "912,345 of 1,000,000 output tokens used"},
		{"keys", "main table", "search"},
		{"billing", "#statement", "Spend $19.159245"},
		{"activity", "#refusals", "POST /v1/chat"},
		{"settings", "#customer", "cus_Q1x7"},
	} {
		openTab(tab, each.name)
		assert.Equal(t, "/console/accounts/lingo/"+each.name+"?range=7d", tab.Path())
		tab.WaitContains(each.section, each.text)
		tab.CheckAccessibility("account-" + each.name)
	}

	openTab(tab, "limits")
	tab.Click("#rule-models .top-up")
	tab.Click(`#dialog [data-fill][value="200,000"]`)
	tab.WaitContains("#dialog", "Top up models for every model", "Limit for large 1,000,000 1,200,000")
	tab.CheckAccessibility("top-up-values")

	tab.Navigate(server.URL + "/console/billing")
	tab.Click("#download summary")
	tab.CheckAccessibility("billing-accounts")
	tab.Click("#period summary")
	tab.Follow("#period-current")
	tab.Follow(`#results a[href*="lingo"]`)
	tab.WaitText("#statement-balance", "$80.840755")

	tab.Navigate(portalLink(t, server, "lingo"))
	openSection(tab, "/portal/billing")
	tab.WaitText("#statement-balance", "$80.840755")
	tab.CheckAccessibility("portal-billing")
}
