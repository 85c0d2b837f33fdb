package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// checkWith sends a check of acme's key with a route and units, which may be empty.
func checkWith(t *testing.T, server *harness.Instance, route string, units map[string]int64) {
	t.Helper()
	_, err := server.TryPost(t.Context(), "/check", struct {
		Key   string           `json:"key"`
		Route string           `json:"route,omitempty"`
		Units map[string]int64 `json:"units,omitempty"`
	}{secret, route, units})
	require.NoError(t, err)
}

func TestAPlansPageShowsTheRefusalsWithoutAnAccount(t *testing.T) {
	server := serve(t)
	server.Apply(t, "plans: [{name: public, anonymous: true, rules: [{name: hour, limit: 0, window: 1h, per: ip}]}]")
	for _, check := range []map[string]string{
		{"ip": "203.0.113.7", "route": "GET /search"},
		{"ip": "2001:db8:1234:5678:9abc:def0:1234:5678", "user": strings.Repeat("W", 128)},
	} {
		_, err := server.TryPost(t.Context(), "/check", check)
		require.NoError(t, err)
		server.Admin(t, http.MethodGet, "/plans/public/usage", "")
	}

	tab := join(t, server.Link, "first@example.com")
	tab.Navigate(server.URL + "/console/plans/public")
	tab.WaitContains("#refusals", "from 203.0.113.7", "by user WWW")
	tab.CheckAccessibility("plan-refusals")
	tab.SetViewport(375, chrome.Dark)
	assert.Empty(t, chrome.Eval[[]string](tab, overflowingElementsJS))
}
