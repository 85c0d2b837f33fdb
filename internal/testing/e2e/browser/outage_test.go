package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestPagesSayWhatIsDownAndRecover(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server := stores.Serve().Start(t)
	server.Apply(t, `
plans: [{name: free, rules: [{name: hour, limit: 9, window: 1h}, {name: monthly, limit: 100, window: month}]}]
accounts: [{name: acme, plan: free, keys: [{name: main, secret: `+secret+`}]}]`)
	tab := join(t, server.Link, "first@example.com")
	tab.AllowConsoleError("status of 503")

	stores.Redis.Stop()
	assert.Equal(t, http.StatusOK, server.Check(t, secret).Code)
	tab.WaitContains("#redis-down", "Redis is not answering")
	tab.Click("#redis-down .button")
	tab.WaitVisible("#servers")
	tab.WaitContains("#system .degraded", "1 degraded check")
	tab.CheckAccessibility("outage-overview")
	tab.Navigate(server.URL + "/console/accounts/acme")
	tab.CheckAccessibility("outage-account")
	tab.Follow(".portal-link")
	tab.Navigate(tab.Text("#secret code"))
	tab.WaitContains("#answer", "The live counters cannot be reached")
	tab.CheckAccessibility("outage-portal")
	stores.Redis.Start(t)
	tab.WaitContains("#left", "requests left")

	openSection(tab, "/portal/usage")
	tab.WaitText(".stream-state", "Live")
	restore := testenv.CutOff(t, stores.DatabaseURL)
	tab.WaitContains("#stalled", "Your keys and limits work as usual")
	tab.WaitText(".stream-state", "Not updating")
	tab.CheckAccessibility("outage-stalled")
	assert.Equal(t, http.StatusOK, server.Check(t, secret).Code)
	restore()
	tab.WaitText("#allowed", "2")
	tab.WaitGone("#stalled")

	tab.Navigate(server.URL + "/console/accounts")
	restore = testenv.CutOff(t, stores.DatabaseURL)
	tab.Type(".search input", "a")
	tab.WaitContains(".centered", "Postgres is not answering") // The live list says so too, before the error page replaces it.
	tab.CheckAccessibility("outage-console")
	restore()
	tab.Follow(".card a")
	tab.WaitContains("#results", "acme")
}
