// Package browser_test follows a user through the pages, in Chromium.
package browser_test

import (
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	password = "the-password-of-tests"
	secret   = "the-main-key-of-acme"
)

// serve marks the test as parallel and starts an instance. Its account acme is on the plan basic
// and has the key main.
func serve(t *testing.T) *harness.Instance {
	t.Helper()
	t.Parallel()
	server := harness.NewStores(t).Serve().Start(t)
	server.Apply(t, `
plans:
  - name: basic
    max_keys: 2
    rules:
      - {name: hour, limit: 3, window: 1h, algorithm: sliding_log, routes: [POST /links]}
      - {name: monthly, limit: 10, window: month}
  - {name: pro, listed: true, description: For products in production., rules: [{name: monthly, limit: 1000, window: month}]}
  - {name: enterprise, listed: true, upgrade_url: "https://example.com/sales"}
accounts:
  - {name: acme, display_name: Acme, plan: basic, billing_anchor: `+harness.MidmonthAnchor()+`, keys: [{name: main, secret: `+secret+`}]}`)
	return server
}

// join opens a link that sets an operator's password. Only the first operator enters an email
// address.
func join(t *testing.T, link, email string) *chrome.Tab {
	t.Helper()
	tab := chrome.Open(t, link)
	if email != "" {
		tab.Type("#field-email", email)
	}
	tab.Type("#field-password", password)
	tab.Follow("#submit")
	return tab
}

func openSection(tab *chrome.Tab, path string) {
	tab.Follow(`header nav a:is([href="` + path + `"], [href^="` + path + `?"])`)
}
