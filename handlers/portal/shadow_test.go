package portal_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

var formID = regexp.MustCompile(`name="form_id" value="\w+"`)

// If any of these rules were enforced, the traffic below would use it up.
const shadowRules = `,
      {name: trial-month, limit: 2, window: month, mode: shadow},
      {name: trial-key, limit: 2, window: day, per: key, mode: shadow},
      {name: trial-slow, limit: 1, window: 1m, algorithm: leaky_bucket, max_delay: 30s, on_failure: closed, mode: shadow},
      {name: trial-slots, limit: 1, algorithm: concurrency, mode: shadow},
      {name: trial-none, limit: 0, window: 1h, routes: [/closed], mode: shadow}`

// customersView returns every response that a customer gets from some traffic, from every
// page of the portal, and from asking for more and replacing a key.
func customersView(t *testing.T, extraRules string) map[string]string {
	t.Helper()
	q := apptest.Start(t, fmt.Sprintf(`
plans:
  - {name: basic, max_keys: 1, rules: [{name: monthly, limit: 5, window: month}%[1]s]}
  - {name: pro, listed: true, rules: [{name: monthly, limit: 50, window: month}%[1]s]}
  - {name: edge, rules: [{name: hour, limit: 50, window: 1h, per: ip}%[1]s]}
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: %[2]s}]}]`, extraRules, secret))
	// At a lower threshold, the event's figure would depend on when the scan ran.
	q.API("PATCH /settings", `{"quota_thresholds": [100]}`).Expect(http.StatusOK)
	view := map[string]string{}
	see := func(what string, r apptest.Response) {
		r.Header.Del("Date")
		view[what] = strings.ReplaceAll(fmt.Sprint(r.Status, r.Header, formID.ReplaceAllString(r.Body, "")), q.URL, "")
	}

	// Each flush of usage samples one refusal. Flushing after every check keeps the sample independent of timing.
	flushUsage := func() { q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK) }

	for i, route := range []string{"/", "/", "/", "/closed", "/", "/"} {
		see(fmt.Sprint("check ", i), q.Do("GET /check", "", "X-API-Key: "+secret, "X-Forwarded-Method: GET", "X-Forwarded-Uri: "+route))
		flushUsage()
	}
	see("nginx", q.Do("GET /check/nginx", "", "X-API-Key: "+secret))
	see("edge", q.Do("GET /check/ip/edge", "").Expect(http.StatusOK))
	apptest.Eventually(t, "the quota's events are raised", func() bool {
		return strings.Contains(q.API("GET /events", "").Body, "Used up the monthly quota")
	})
	flushUsage()

	customer, holder := q.Customer("acme"), q.KeyHolder(secret)
	paths := strings.NewReplacer(":key", "main", ":link", "unknown")
	for _, route := range q.Routes() {
		if path, isPage := strings.CutPrefix(paths.Replace(route), "GET "); isPage && strings.HasPrefix(path, "/portal") {
			see("customer "+path, customer.Get(path))
			see("holder "+path, holder.Get(path))
		}
	}
	see("asking", customer.Post("/portal/ask-for-more", "rule", "trial-month", "amount", "5"))
	customer.Post("/portal/keys/main/revoke").Expect(http.StatusSeeOther)
	see("places", customer.Get("/portal/keys"))
	customer.Post("/portal/new-key", "name", "second").Expect(http.StatusOK)
	return view
}

func TestCustomersCannotTellAPlanWithShadowRulesFromOneWithout(t *testing.T) {
	t.Parallel()
	without, with := customersView(t, ""), customersView(t, shadowRules)
	assert.Contains(t, with["customer /portal"], "5 of 5 used")
	assert.Contains(t, with["customer /portal/plan"], ">50</strong>")
	assert.Contains(t, with["asking"], "no daily or monthly quota named")
	for what, want := range without {
		assert.Equal(t, want, with[what], what)
	}
}
