package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestALanguageModelCustomerFollowsTheirMoney(t *testing.T) {
	server := serve(t)
	server.Apply(t, `
plans:
  - name: llm
    prepaid: true
    upgrade_url: https://example.com/pay?account={account}
    prices:
      - {when: {model: large}, per_million: {input_tokens: $3, output_tokens: $15}}
      - {per_million: {input_tokens: $0.25, output_tokens: $1.25}}
    rules:
      - {name: models, counts: output_tokens, window: month, by: model, limit: 2000000, limits: {large: 1000000, small: 5000000}}
      - {name: projects, counts: spend, window: month, by: project, limit: $50}
      - {name: input, counts: input_tokens, window: month, included: 1000000}
accounts:
  - name: lingo
    display_name: Lingo
    plan: llm
    billing_anchor: `+harness.MidmonthAnchor()+`
    keys:
      - {name: search, secret: the-search-key-of-lingo, labels: {project: search}, spend_budget: $40}
      - {name: support, secret: the-support-key-of-lingo, labels: {project: support}}`)
	complete := func(project, model string, tokens int) int {
		check := fmt.Sprintf(`{"key": "the-%s-key-of-lingo", "route": "POST /v1/chat", "labels": {"model": %q}, "units": {"input_tokens": %d, "output_tokens": %d}}`,
			project, model, 2*tokens, tokens)
		response, err := server.TryPost(t.Context(), "/check", json.RawMessage(check))
		require.NoError(t, err)
		return response.Code
	}

	operator := join(t, server.Link, "first@example.com")
	operator.Navigate(server.URL + "/console/accounts/lingo")
	operator.Follow("#new-credit")
	operator.Type("#field-amount", "20")
	operator.Type("#field-note", "Welcome credit")
	operator.CheckAccessibility("credit-form")
	operator.Follow("#submit")
	operator.Follow(".portal-link")

	customer := chrome.Open(t, operator.Text("#secret code"))
	customer.WaitText("#balance", "$20")
	customer.Follow("#values-models")
	require.Equal(t, http.StatusOK, complete("search", "large", 812_345))
	require.Equal(t, http.StatusOK, complete("support", "medium", 301_000))
	require.Equal(t, http.StatusTooManyRequests, complete("support", "large", 150_000))
	customer.WaitText("#balance", "$2.41")
	customer.WaitContains("#answer", "$2.41 left", "Add credit")
	customer.WaitContains("#rule-models .values", "812,345 of 1,000,000 output tokens used", "medium")
	customer.WaitContains("#rule-input", "Overage so far: 1,226,690 input tokens", "no cap")
	customer.Click("#refusals summary")
	customer.WaitContains("#refusals", "It cost $3.15, more than was left of the balance.")
	customer.CheckAccessibility("portal-money")
	customer.Follow("#all-credits")
	customer.CheckAccessibility("portal-credits")

	operator.Follow("#next")
	openTab(operator, "limits")
	operator.Follow("#values-projects")
	operator.WaitContains("#rule-projects .values", "$17.05 of $50 used")
	operator.CheckAccessibility("account-money")
}
