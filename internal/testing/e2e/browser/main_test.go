// Package browser_test follows a user through the pages, in Chromium.
package browser_test

import (
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/e2e/rig/chrome"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	password = "the-password-of-tests"
	secret   = "the-main-key-of-acme"
)

// serve starts an instance whose account acme has the key main, on the plan basic.
func serve(t *testing.T) *rig.Instance {
	t.Helper()
	t.Parallel()
	server := rig.NewStores(t).Serve().Start(t)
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
  - {name: acme, display_name: Acme, plan: basic, billing_anchor: `+rig.MidmonthAnchor()+`, keys: [{name: main, secret: `+secret+`}]}`)
	return server
}

// join follows a link that sets a password. The first operator also gives an address.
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

func section(tab *chrome.Tab, path string) {
	tab.Follow(`header nav a:is([href="` + path + `"], [href^="` + path + `?"])`)
}
