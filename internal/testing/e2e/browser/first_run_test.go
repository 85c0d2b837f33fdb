package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestFromATemplateToAFirstRequest(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server := stores.Serve().Start(t)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 503")
	tab.WaitText(".stream-state", "Live")

	tab.ExpectNavigation(func() { tab.DoubleClick("#template-tokens button") })
	tab.WaitText("#arrival", "Waiting for the first request…")
	tab.CheckAccessibility("first-run-waiting")
	key := tab.Text("#secret code")
	tab.Reload()
	tab.WaitText("#secret code", key)
	assert.Equal(t, "/console/first-run", chrome.Eval[string](tab, "location.pathname + location.search"))

	restore := testenv.CutOff(t, stores.DatabaseURL)
	tab.WaitContains("#arrival", "cannot tell")
	restore()
	tab.WaitContains("#arrival", "Waiting")

	tab.Click(`[data-language="curl"] button`)
	copied := chrome.Eval[string](tab, "getSelection().toString()")
	assert.Contains(t, copied, key)
	assert.Contains(t, harness.Shell(copied).Output(t), "200 OK")
	tab.WaitContains("#arrival", "Your first request arrived, and was allowed.")
	tab.WaitText("#secret code", key)
	tab.Click(`[data-language="Python"] summary`)
	tab.CheckAccessibility("first-run-arrived")

	tab.Follow("#see-usage")
	tab.WaitContains("#attention", "All is well")
	tab.WaitContains("#explorer", "example", "1,200")
	tab.CheckAccessibility("overview-healthy")
}

func TestFromTheOverviewToWhatNeedsAttention(t *testing.T) {
	server := serve(t)
	long := strings.Repeat("w", 63)
	server.Apply(t, `plans: [{name: huge, rules: [{name: `+long+`, limit: 999999999999, window: month, routes: [POST /links]}]}]`)
	for i := range 6 {
		name := fmt.Sprint(long, i)
		server.Apply(t, `accounts: [{name: `+name+`, plan: huge, billing_anchor: `+harness.MidmonthAnchor()+`}]`)
		_, err := server.TryPost(t.Context(), "/check", json.RawMessage(`{"account": "`+name+`", "route": "POST /links", "cost": 999999999999}`))
		require.NoError(t, err)
	}
	server.Admin(t, http.MethodPost, "/accounts/acme/requests", `{"plan": "pro"}`)
	server.Check(t, secret) // It names no route, as from a misconfigured gateway.

	tab := join(t, server.Link, "first@example.com")
	tab.WaitContains("#attention", "Limits are not enforced as written", "acme has waited for an answer", "Show 4 more")
	tab.Click("#more-attention summary")
	tab.CheckAccessibility("overview-attention")
	tab.Follow(`#attention a[href="/console/gateway"]`)
	tab.CheckAccessibility("gateway-setup")
}
