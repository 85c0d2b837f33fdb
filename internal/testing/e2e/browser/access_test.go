package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/wire"
)

func statusFrom(t *testing.T, server *harness.Instance, address string) int {
	t.Helper()
	answer, err := server.TryPost(t.Context(), "/check", wire.Check{Key: secret, IP: address, Route: "GET /maps/1"})
	require.NoError(t, err)
	return answer.Code
}

func TestAnOperatorBlocksABusyAddressAndUploadsAList(t *testing.T) {
	server := serve(t)
	operator := join(t, server.Link, "first@example.com")
	openSection(operator, "/console/networks")
	operator.CheckAccessibility("networks-empty")
	for range 12 {
		statusFrom(t, server, "203.0.113.7")
	}
	statusFrom(t, server, "2001:db8:1234:5678::1")
	server.Usage(t, "acme")
	harness.WaitFor(t, "the busiest addresses, which a busy machine reuses", true, func() bool {
		operator.Reload()
		return strings.Contains(operator.Text("main"), "2001:db8:1234:5678::/64")
	})
	operator.ExpectNavigation(func() { operator.DoubleClick("#busiest tbody tr:first-child button") })
	operator.WaitContains("main", "203.0.113.7 was blocked for 24 hours")
	assert.Equal(t, http.StatusForbidden, statusFrom(t, server, "203.0.113.7"))

	operator.Follow("#new")
	operator.Type("#field-list", "# Our own\n192.0.2.0/24 # The office\n192.0.2")
	operator.Choose("#field-action", "exempt")
	operator.AllowConsoleError("422")
	operator.Follow("#submit")
	operator.WaitContains("#field-list-problem", "Line 3")
	operator.CheckAccessibility("networks-add")
	operator.Type("#field-list", "192.0.2.0/24 # The office")
	operator.Upload("#field-file", "monitors.csv", "Address,Owner\r\n198.51.100.7,Uptime checks\r\n2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff,\r\n")
	operator.Follow("#submit")
	operator.WaitContains("main", "Added 3 networks.", "The office", "Uptime checks")
	operator.CheckAccessibility("networks")

	operator.Type(".search input", "192.0.2.77")
	operator.WaitGone("#results tbody tr:nth-child(2)")
	operator.Follow("#results tbody button")
	operator.WaitContains("main", "192.0.2.0/24 was removed")
}

func TestACustomerRestrictsAndPausesAKey(t *testing.T) {
	server := serve(t)
	operator := join(t, server.Link, "first@example.com")
	operator.Navigate(server.URL + "/console/accounts/acme")
	operator.Follow(".portal-link")
	customer := chrome.Open(t, operator.Text("#secret code"))
	openSection(customer, "/portal/keys")
	customer.Follow("#results tbody a")
	customer.Follow("#restrict")
	customer.Type("#field-routes", "GET /maps/*\nPOST /links")
	customer.Type("#field-networks", "192.0.2.0/24")
	customer.CheckAccessibility("portal-restrict")
	customer.Follow("#submit")

	assert.Equal(t, http.StatusOK, statusFrom(t, server, "192.0.2.1"))
	assert.Equal(t, http.StatusForbidden, statusFrom(t, server, "198.51.100.7"))
	customer.WaitContains("#denials", "may not be used from this address", "198.51.100.7")

	operator.Navigate(server.URL + "/console/accounts/acme/keys/main")
	customer.Follow("#pause")
	customer.Follow("#submit")
	assert.Equal(t, http.StatusForbidden, statusFrom(t, server, "192.0.2.1"))
	customer.WaitContains("#denials", "the key is paused")
	customer.CheckAccessibility("portal-paused-key")
	operator.WaitContains("#paused", "The key is paused")
	operator.CheckAccessibility("paused-key")

	operator.Follow(`form[action$="/resume"] button`)
	customer.WaitContains("#left", "requests left")
	assert.Equal(t, http.StatusOK, statusFrom(t, server, "192.0.2.1"))
	openSection(customer, "/portal/keys")
	customer.WaitContains("#results", "Restricted")
	customer.CheckAccessibility("portal-restricted-keys")
}
