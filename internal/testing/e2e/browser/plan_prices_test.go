package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// twelveModels returns the plan basic with three rules by model, and a price for each of twelve models.
func twelveModels() string {
	var prices, limits []string
	for i := range 12 {
		model := fmt.Sprintf("%s-%d", []string{"small", "medium", "large"}[i%3], 1+i/3)
		prices = append(prices, fmt.Sprintf("{when: {model: %s}, per_million: {input_tokens: $%d.25, output_tokens: $%d}}", model, i, 5*i+1))
		limits = append(limits, fmt.Sprintf("%s: %d", model, 200_000/(i+1)))
	}
	return fmt.Sprintf(`
plans:
  - name: basic
    prices: [%s, {route: POST /images, each: $0.04}]
    rules:
      - {name: input, counts: input_tokens, window: 1m, per: account, by: model, limit: 10000, limits: {%[2]s}}
      - {name: output, counts: output_tokens, window: 1m, per: account, by: model, limit: 2000, limits: {%[2]s}}
      - {name: monthly, counts: spend, window: month, included: $20}
      - {name: projects, counts: spend, window: day, by: project, limit: $5, mode: shadow, when: {model: [large-1, large-2]}}`,
		strings.Join(prices, ", "), strings.Join(limits, ", "))
}

func TestEditingPricesAndLabels(t *testing.T) {
	server := serve(t)
	server.Apply(t, twelveModels())
	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/basic/edit")

	tab.Follow("#add-price")
	tab.Type("#field-prices-13-when", "model: huge")
	tab.Type("#field-prices-13-per_million", "input_tokens = 30")
	tab.WaitText("#price-sentence-13", "When model is huge: $30 per million input tokens")
	tab.WaitContains("#price-warnings", "matches none of these is free")
	tab.Click("#customer-view summary")
	tab.Click("#quotas summary")
	tab.Type("#field-rules-2-included", "25")
	tab.WaitContains("#customer-view", "Spend a month per account $25 included then overage, with no cap", "$30 per million input tokens")
	assert.Contains(t, tab.Text("#customer-view"), "Any other 10,000", "an update leaves the limits open")
	tab.Click("#field-prepaid")
	tab.CheckAccessibility("prices-editor")
	tab.Follow("#review")
	tab.WaitContains("#impact", "The plan becomes prepaid")
	assert.NotContains(t, tab.Text("#differences"), "rule input")
	tab.CheckAccessibility("prices-review")
	tab.Follow("#save")

	tab.Click("#rules summary")
	tab.WaitContains("#rules", "66,666")
	tab.WaitContains("#prices", "$30 per million input tokens")
	tab.CheckAccessibility("prices-plan")
	openSection(tab, "/console/plans")
	tab.CheckAccessibility("prices-plans")

	server.Admin(t, http.MethodPost, "/accounts/acme/credits", `{"id": "first", "amount": "$1"}`)
	tab.Navigate(server.URL + "/console/try?subject=acme/main&labels=model%3Dhuge&units=input_tokens%3D9000")
	tab.WaitContains("#verdict", "Spends $0.27", "when model is huge")
	tab.CheckAccessibility("prices-trial")

	tab.Follow("#balance a")
	tab.Follow(".portal-link")
	customer := chrome.Open(t, tab.Text("#secret code"))
	openSection(customer, "/portal/plan")
	customer.WaitContains("#plans", "When model is large", "Prepaid")
	customer.Click("#plans summary")
	server.Apply(t, "plans: [{name: pro, listed: true, description: Changed}]")
	customer.WaitContains("#plan-pro", "Changed")
	assert.True(t, chrome.Eval[bool](customer, `document.querySelector("#plans details").open`), "a live update leaves it open")
	customer.CheckAccessibility("prices-portal")
}
