package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestASearchSurvivesReloadingAndKeepsSecretsOutOfURLs(t *testing.T) {
	server := serve(t)
	server.Apply(t, "accounts: [{name: mueller, display_name: Müller, plan: pro}]")
	tab := join(t, server.Link, "first@example.com")

	openSection(tab, "/console/accounts")
	tab.Type(`[name="search"]`, "MÜLLER")
	harness.WaitFor(t, "the address", "/console/accounts?search=M%C3%9CLLER", tab.Path)
	tab.Follow("tbody a")
	tab.ExpectNavigation(func() { chrome.Eval[bool](tab, "history.back(), true") })
	tab.WaitContains("tbody th", "mueller")
	tab.ExpectNavigation(func() { chrome.Eval[bool](tab, "location.reload(), true") })
	assert.Equal(t, "MÜLLER", tab.Value(`[name="search"]`))

	openSection(tab, "/console/keys")
	tab.Type(`[name="search"]`, secret[:len(secret)-1])
	tab.WaitContains("#results", "No matches")
	assert.Equal(t, "/console/keys", tab.Path())
	assert.NotContains(t, chrome.Eval[string](tab, `performance.getEntriesByType("resource").map((r) => r.name).join()`), "search=")
	tab.ExpectNavigation(func() { tab.Press(secret[len(secret)-1:]) })
	tab.WaitContains("#filter-key", "acme/")
	assert.Empty(t, tab.Value(`[name="search"]`))
	tab.CheckAccessibility("keys-by-secret")
}
