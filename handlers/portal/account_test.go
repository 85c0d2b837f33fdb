package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACustomerIsToldOfAComingChangeOfPlan(t *testing.T) {
	q := start(t)
	q.Apply(`accounts: [{name: acme, next_plan: {plan: pro, at: "2026-03-10 22:00"}}]`)
	customer := q.Customer("acme")
	for _, path := range []string{"/portal", "/portal/plan"} {
		assert.Equal(t, "Your plan changes to pro on Mar 10, 2026, 22:00 (Asia/Tokyo).", customer.Get(path).Find("#next-plan").Text())
	}
	q.Clock.Set("2026-03-10T13:00:00Z")
	moved := customer.Get("/portal/plan")
	assert.Zero(t, moved.Find("#next-plan").Length())
	assert.Contains(t, moved.Find("#plan-pro").Text(), "Your plan")
}

func TestACustomerSeesNeitherMetadataNorTheExternalID(t *testing.T) {
	q := start(t)
	q.Apply("accounts: [{name: acme, plan: pro, external_id: private-id, metadata: {private-name: private-value}}]")
	customer := q.Customer("acme")
	assert.Contains(t, customer.Get("/portal/events").Text(), "Moved from the plan basic to pro")
	for _, path := range []string{"/portal", "/portal/events", "/portal/plan", "/portal/keys", "/portal/keys/main", "/portal/usage.csv"} {
		assert.NotContains(t, customer.Get(path).Expect(http.StatusOK).Body, "private-", path)
	}
}

func TestTheUpgradeLinkNamesTheAccount(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: pro, listed: true, upgrade_url: "https://example.com/{external_id}/buy?a={account}&c={external_id}"}]
accounts: [{name: acme, external_id: "a b&c/{account}#é+"}]`)
	const escaped = "a%20b%26c%2F%7Baccount%7D%23%C3%A9%2B"
	link, _ := q.Customer("acme").Get("/portal/plan").Find("#plan-pro a").Attr("href")
	assert.Equal(t, "https://example.com/"+escaped+"/buy?a=acme&c="+escaped, link)
}
