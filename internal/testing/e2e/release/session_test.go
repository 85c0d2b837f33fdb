package release_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// These settings keep counters from resetting during a test. They are computed once, so that every
// instance gets the same values.
var (
	longWindow = harness.LongWindow()
	calendar   = fmt.Sprintf("time_zone: %s, billing_anchor: %s", harness.MiddayZone(), harness.MidmonthAnchor())
)

var sessionConfig = fmt.Sprintf(`
plans:
  - name: basic
    listed: true
    rules:
      - {name: monthly, limit: 100, window: month}
      - {name: links, limit: 2, window: %[1]s, routes: [POST /links], counts: requests}
      - {name: tokens, limit: 5000, window: month, counts: tokens, routes: [/chat]}
      - {name: slots, limit: 2, algorithm: concurrency, routes: [/stream]}
      - {name: person, limit: 50, window: %[1]s, per: user, routes: [/profile]}
      - {name: tried, limit: 1, window: %[1]s, mode: shadow}
    costs:
      - {route: POST /links, cost: 5}
  - {name: premium, listed: true, rules: [{name: monthly, limit: 1000, window: month}]}
  - {name: edge, rules: [{name: flood, limit: 2, window: %[1]s, per: ip}]}
  - {name: paced, rules: [{name: pace, limit: 1, window: 30s, algorithm: leaky_bucket, max_delay: 30s}]}
accounts:
  - {name: acme, plan: basic, %[2]s, keys: [{name: main, secret: the-main-secret-of-acme}]}
  - {name: frozen, plan: basic, suspended: true, keys: [{name: main, secret: the-secret-of-the-frozen}]}
  - {name: departing, plan: basic, keys: [{name: main}]}
`, longWindow, calendar)

// session exercises everything that v0.1.0 offers over HTTP, and so writes to each of its tables.
type session struct {
	client
	observed snapshot
	// pages holds the addresses of the pages that were opened.
	pages []string
}

// runSession runs a session on an empty installation. It opens the given pages, or crawls all
// linked pages if pages is nil.
func runSession(t *testing.T, instance *harness.Instance, pages []string) *session {
	t.Helper()
	s := &session{client: newClient(t, instance), observed: snapshot{}, pages: pages}
	s.admin("POST /config/apply", sessionConfig)
	deliveries := s.addWebhook()
	s.checkAsGateway()
	s.checkAsServer()
	s.reserve()
	s.write()
	s.record("a check that crosses a threshold", s.check("/check", `{"key": "the-main-secret-of-acme", "cost": 20}`))
	s.receive(deliveries)
	s.read()
	s.openPages()
	s.monitor()
	return s
}

func (s *session) record(name string, answer response) response {
	s.t.Helper()
	s.observed.addResponse(s.t, name, answer)
	return answer
}

func (s *session) checkAsGateway() {
	const key, client = "X-API-Key: the-main-secret-of-acme", "X-Forwarded-For: 198.51.100.7"
	createLink := []string{key, "X-Forwarded-Method: POST", "X-Forwarded-Uri: /links?draft=true"}
	for _, step := range []struct {
		name, route string
		headers     []string
	}{
		{"a gateway's check", "GET /check", []string{key}},
		{"a bearer key", "GET /check", []string{"Authorization: Bearer the-main-secret-of-acme"}},
		{"HEAD", "HEAD /check", []string{key}},
		{"a priced route", "GET /check", createLink},
		{"Envoy", "POST /check/envoy/links", []string{key}},
		{"over a limit", "GET /check", createLink},
		{"nginx", "GET /check/nginx", []string{key}},
		{"nginx, over a limit", "GET /check/nginx", createLink},
		{"nginx, without a key", "GET /check/nginx", nil},
		{"without a key", "GET /check", nil},
		{"an unknown key", "GET /check", []string{"X-API-Key: a-secret-that-nobody-has"}},
		{"a suspended account", "GET /check", []string{"X-API-Key: the-secret-of-the-frozen"}},
		{"by address", "GET /check/ip/edge", []string{client}},
		{"by address, from Envoy", "PUT /check/ip/edge/envoy/anything", []string{client}},
		{"by address, from nginx", "GET /check/ip/edge/nginx", []string{client}},
		{"by another address", "GET /check/ip/edge", []string{"X-Forwarded-For: 2001:db8::1"}},
	} {
		s.record(step.name, s.send(step.route, "", step.headers...))
	}
}

func (s *session) checkAsServer() {
	const repeatable = `{"account": "acme", "idempotency_key": "order-1"}`
	for _, step := range []struct{ name, body string }{
		{"a check by key", `{"key": "the-main-secret-of-acme", "route": "GET /profile", "user": "u42"}`},
		{"a check by account", `{"account": "acme", "cost": 7}`},
		{"a check by plan", `{"plan": "edge", "ip": "203.0.113.9"}`},
		{"units", `{"account": "acme", "route": "POST /chat", "units": {"tokens": 1200}}`},
		{"a peek", `{"account": "acme", "peek": true}`},
		{"a repeatable check", repeatable},
		{"its repeat", repeatable},
		{"over a quota", `{"account": "acme", "cost": 100}`},
		{"above any limit", `{"account": "acme", "cost": 101}`},
		{"an unknown subject", `{"account": "nobody"}`},
		{"a bad field", `{"account": "acme", "cost": -1}`},
	} {
		s.record(step.name, s.check("/check", step.body))
	}
	s.record("without a token", s.send("POST /check", `{"account": "acme"}`))
	const paced = `{"plan": "paced", "user": "u42"}`
	s.record("a batch", s.check("/check/batch", `{"checks": [`+paced+`, `+paced+`, {"account": "nobody"}]}`))
}

func (s *session) reserve() {
	reserve := func(name, fields string) string {
		return `{"reservation": "` + s.field(s.record(name, s.check("/check", fields)), "reservation") + `"`
	}
	slot := reserve("a slot", `{"account": "acme", "route": "GET /stream", "ttl_ms": 600000}`)
	s.record("extending", s.check("/check/extend", slot+`, "ttl_ms": 900000}`))
	s.record("settling", s.check("/check/settle", slot+`}`))
	s.record("settling again", s.check("/check/settle", slot+`}`))
	s.record("extending too late", s.check("/check/extend", slot+`}`))

	estimate := reserve("an estimate", `{"account": "acme", "route": "POST /chat", "reserve": true, "cost": 9, "units": {"tokens": 900}}`)
	s.record("settling for less", s.check("/check/settle", estimate+`, "cost": 4, "units": {"tokens": 800}}`))
	s.record("after settling", s.check("/check", `{"account": "acme", "route": "POST /chat", "peek": true}`))
	s.record("an unknown reservation", s.check("/check/settle", `{"reservation": "unknown"}`))
}

// write makes every kind of write. The fields of the answers are compared by the OpenAPI documents.
func (s *session) write() {
	const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>`
	for _, call := range [][2]string{
		{"PUT /plans/extra", `{"rules": [{"name": "tried", "limit": 5, "window": "1m", "mode": "shadow"}]}`},
		{"POST /plans/extra/rules/tried/enforce", ""},
		{"DELETE /plans/extra", ""},
		{"POST /plans/basic/preview", `{"rules": [{"name": "monthly", "limit": 5, "window": "month"}]}`},
		{"POST /accounts", `{"name": "globex", "plan": "basic", "keys": [{"name": "main"}]}`},
		{"PATCH /accounts/globex", `{"display_name": "Globex", "time_zone": "Asia/Tokyo"}`},
		{"POST /accounts/globex/keys", `{"name": "spare", "budget": 10}`},
		{"PATCH /accounts/globex/keys/spare", `{"name": "backup", "expires_at": "2099-01-01"}`},
		{"POST /accounts/globex/keys/main/rotate", `{"overlap_seconds": 3600}`},
		{"POST /accounts/globex/keys/backup/rotate", `{}`},
		{"DELETE /accounts/globex/keys/backup", ""},
		{"POST /accounts/globex/overrides", `{"rule": "links", "limit": 20, "expires_at": "2099-01-01"}`},
		{"POST /accounts/globex/top-ups", `{"rule": "monthly", "amount": 50}`},
		{"PUT /counters", `{"counters": [{"account": "globex", "rule": "monthly", "used": 3}]}`},
		{"PUT /plans/edge/counters/flood", `{"ip": "198.51.100.7", "used": 0}`},
		{"PUT /accounts/acme/counters/monthly", `{"used": 65}`},
		{"POST /accounts/globex/requests", `{"rule": "monthly", "amount": 500, "message": "We are growing"}`},
		{"POST /requests/1/grant", ""},
		{"POST /accounts/globex/requests", `{"plan": "premium"}`},
		{"POST /requests/2/decline", ""},
		{"DELETE /accounts/departing", ""},
		{"POST /tokens", `{"name": "reader", "role": "viewer"}`},
		{"POST /tokens", `{"name": "gateway", "role": "check"}`},
		{"DELETE /tokens/gateway", ""},
		{"POST /operators", `{"email": "former@example.com", "role": "admin"}`},
		{"POST /operators", `{"email": "viewer@example.com", "role": "admin"}`},
		{"PATCH /operators/viewer@example.com", `{"role": "viewer"}`},
		{"POST /operators/viewer@example.com/password-links", ""},
		{"DELETE /operators/former@example.com", ""},
		{"PATCH /settings", `{"product_name": "Snip", "quota_thresholds": [80], "refusal_percent": 60, "refusal_minutes": 6}`},
		{"PATCH /settings", `{"logo": "` + base64.StdEncoding.EncodeToString([]byte(logo)) + `"}`},
		{"POST /webhooks/desk/test", ""},
	} {
		s.observed[call[0]+": status"] = strconv.Itoa(s.admin(call[0], call[1]).status)
	}
}

func (s *session) read() {
	for path := range strings.FieldsSeq(`
		/config /overview /audit /settings /tokens /operators /requests /events /keys /try?subject=acme
		/plans /plans/basic /plans/basic/versions /plans/basic/shadow-refusals /plans/edge/usage
		/accounts /accounts/acme /accounts/acme/usage /accounts/acme/billing-periods /accounts/acme/events
		/accounts/acme/shadow-refusals /accounts/acme/keys /accounts/acme/keys/main /accounts/acme/keys/main/usage
		/billing /billing?period=previous /webhooks /webhooks/desk /webhooks/desk/deliveries`) {
		s.observed["GET "+path+": type"] = s.admin("GET "+path, "").header.Get("Content-Type")
	}
	const export = "GET /billing?format=csv"
	s.observed.addColumns(s.t, export, s.admin(export, "").body)
}

func (s *session) monitor() {
	for _, route := range []string{"GET /healthz", "GET /readyz"} {
		s.record(route, s.send(route, ""))
	}
	for _, route := range []string{"GET /debug/pprof/heap", "GET /debug/pprof/profile?seconds=1"} {
		s.observed[route+": status"] = strconv.Itoa(s.send(route, "", asAdmin).status)
	}
	s.observed.addMetrics(string(s.send("GET /metrics", "", asAdmin).body))
}

// addWebhook creates a webhook, and returns a channel of the requests that it receives.
func (s *session) addWebhook() <-chan response {
	deliveries := make(chan response, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			deliveries <- response{header: r.Header, body: body}
		}
	}))
	s.t.Cleanup(receiver.Close)
	s.admin("POST /webhooks", `{"name": "desk", "url": "`+receiver.URL+`"}`)
	return deliveries
}

// receive waits for the events that the session has caused. They arrive in any order.
func (s *session) receive(deliveries <-chan response) {
	awaited := map[string]string{
		"a crossed threshold":  `"quota.threshold_crossed"`,
		"a request for more":   `"We are growing"`,
		"a request for a plan": `"premium"`,
		"a test":               `"webhook.test"`,
	}
	for deadline := time.After(harness.HangTimeout); len(awaited) > 0; {
		select {
		case delivery := <-deliveries:
			for name, mark := range awaited {
				if bytes.Contains(delivery.body, []byte(mark)) {
					s.recordDelivery("the webhook for "+name, delivery)
					delete(awaited, name)
				}
			}
		case <-deadline:
			s.t.Fatalf("the webhook got no event with %v", awaited)
		}
	}
}

func (s *session) recordDelivery(name string, delivery response) {
	s.observed.addBody(s.t, name+": body", delivery.body)
	s.observed[name+": type"] = delivery.header.Get("Content-Type")
	for header := range delivery.header {
		if strings.HasPrefix(header, "Webhook-") {
			s.observed[name+": header "+header] = ""
		}
	}
}
