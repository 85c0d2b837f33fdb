package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/e2e/rig/chrome"
)

func TestFromAnEmptyConsoleToAFirstCheckByKeyboardAlone(t *testing.T) {
	t.Parallel()
	server := rig.NewStores(t).Serve().Start(t)
	tab := chrome.Open(t, server.Link)
	enter := func(selector, text string) {
		tab.TabTo(selector)
		tab.Leave(func() { tab.Press(text + kb.Enter) })
	}

	tab.Inspect("welcome")
	tab.TabTo("#field-email")
	tab.Press("first@example.com")
	enter("#field-password", password)
	tab.Inspect("overview-empty")
	for _, name := range []string{"plans", "accounts", "keys", "requests", "tokens"} {
		tab.Visit(server.URL + "/console/" + name)
		tab.WaitContains(".empty", "No "+name+" yet")
		tab.Inspect(name + "-empty")
	}

	tab.Visit(server.URL + "/console")
	enter("#next-step", "")
	tab.Inspect("plan-new")
	enter("#field-name", "free")
	tab.WaitContains("#differences", "100 requests a minute per key", "10,000 requests a month per account")
	enter("#save", "")
	enter("#add-account", "")
	tab.Inspect("account-new")
	enter("#field-name", "acme")
	enter("#field-name", "production")
	tab.Inspect("key-secret")
	command, shown := tab.Text("#command code"), tab.Text("#secret code")
	tab.TabTo("#secret button")
	tab.Press(kb.Enter)
	assert.Equal(t, shown, chrome.Eval[string](tab, "getSelection().toString()"))

	enter("#next", "")
	assert.NotContains(t, tab.Text("body"), shown)
	tab.Inspect("key-empty")
	enter(`header nav a[href="/console"]`, "")
	tab.WaitContains("#first-steps", "curl -i")
	assert.Contains(t, rig.Shell(command).Output(t), "200 OK")
	tab.WaitContains("#busiest", "acme / production")
	tab.WaitContains("#system", "Postgres Up", "Redis Up", "instance, started")
}
