package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestFromAnEmptyConsoleToAFirstCheckByKeyboardAlone(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve().Start(t)
	tab := chrome.Open(t, server.Link)
	enter := func(selector, text string) {
		tab.TabTo(selector)
		tab.ExpectNavigation(func() { tab.Press(text + kb.Enter) })
	}

	tab.CheckAccessibility("welcome")
	tab.TabTo("#field-email")
	tab.Press("first@example.com")
	enter("#field-password", password)
	tab.CheckAccessibility("overview-empty")
	for _, name := range []string{"plans", "accounts", "keys", "requests", "tokens"} {
		tab.Navigate(server.URL + "/console/" + name)
		tab.WaitContains(".empty", "No ", " yet")
		tab.CheckAccessibility(name + "-empty")
	}

	tab.Navigate(server.URL + "/console")
	enter("#next-step", "")
	tab.CheckAccessibility("plan-new")
	enter("#field-name", "free")
	tab.WaitContains("#differences", "100 requests a minute per key", "10,000 requests a month per account")
	enter("#save", "")
	enter("#add-account", "")
	tab.CheckAccessibility("account-new")
	enter("#field-name", "acme")
	enter("#field-name", "production")
	tab.CheckAccessibility("key-secret")
	command, shown := tab.Text("#command code"), tab.Text("#secret code")
	tab.TabTo("#secret button")
	tab.Press(kb.Enter)
	assert.Equal(t, shown, chrome.Eval[string](tab, "getSelection().toString()"))

	enter("#next", "")
	assert.NotContains(t, tab.Text("body"), shown)
	tab.CheckAccessibility("key-empty")
	enter(`header nav a[href="/console"]`, "")
	tab.WaitContains("#first-steps", "curl -i")
	assert.Contains(t, harness.Shell(command).Output(t), "200 OK")
	tab.WaitContains("#explorer", "acme", "production")
	tab.TabTo("#system summary")
	tab.Press(kb.Enter)
	tab.WaitContains("#system", "Postgres Up", "Redis Up", "instance, started")
}
