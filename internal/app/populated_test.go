package app_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const populatedConfig = `
plans:
  - name: every
    listed: true
    signup: true
    rules:
      - {name: fixed, limit: 100, window: 1h, algorithm: fixed_window}
      - {name: sliding, limit: 100, window: 1h}
      - {name: log, limit: 100, window: 1h, algorithm: sliding_log}
      - {name: token, limit: 10, window: 1h, algorithm: token_bucket, burst: 100}
      - {name: leaky, limit: 100, window: 1m, algorithm: leaky_bucket, max_delay: 30s}
      - {name: slots, limit: 2, algorithm: concurrency, routes: [/stream]}
      - {name: daily, limit: 1000, window: day, per: key}
      - {name: monthly, limit: 10000, window: month}
      - {name: tokens, limit: 50000, window: month, counts: tokens}
      - {name: person, limit: 100, window: 1h, per: user}
      - {name: address, limit: 100, window: 1h, per: ip}
      - {name: tried, limit: 1, window: 1h, mode: shadow}
      - {name: closed, limit: 0, window: 1h, routes: [/closed]}
    costs:
      - {route: POST /links, cost: 5}
  - name: public
    anonymous: true
    rules:
      - {name: hour, limit: 60, window: 1h, per: ip}
accounts:
  - name: acme
    display_name: Acme Ltd
    plan: every
    time_zone: Europe/Berlin
    emails: [ann@acme.example]
    billing_anchor: 2026-01-31
    overrides: [{rule: monthly, extra: 500, expires_at: 2026-04-01}]
    keys:
      - {name: main, secret: the-main-secret-of-acme, budget: 2000}
      - {name: rotated, secret: the-former-secret-of-acme}
      - {name: revoked, secret: the-revoked-secret-of-acme}
      - {name: web, secret: the-restricted-secret-of-acme, routes: [GET /maps/*], networks: [192.0.2.0/24], origins: ["https://acme.example"]}
  - {name: bystander, plan: every, keys: [{name: main, secret: the-secret-of-a-bystander}]}
  - {name: departed, plan: every}
networks:
  - {cidr: 203.0.113.0/24, action: block, note: A scraper}
settings: {key_sources: ["query:api_key"], cors_origins: ["https://app.example"]}
`

const (
	// populatedAt is the clock's final time in a populated installation, where acme has the account ID 1.
	populatedAt   = "2026-03-10T12:00:00Z"
	byAcme        = `{"key": "the-main-secret-of-acme", "user": "u42", "ip": "198.51.100.7", `
	repeatedCheck = byAcme + `"cost": 3, "idempotency_key": "order-1"}`
)

// userSecrets are the secrets, sessions and other values that the users of an installation hold.
type userSecrets struct {
	RotatedKey, Token, OperatorSession, CustomerSession, PortalLink string
	Reservation, WebhookURL, WebhookSecret                          string
}

func allowPrivateWebhooks(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true }

// startPopulated returns an installation with rows in every table and every kind of value
// in Redis, all of it flushed.
func startPopulated(t *testing.T) (_ *apptest.Instance, held userSecrets) {
	t.Helper()
	q := apptest.Start(t, populatedConfig, allowPrivateWebhooks, apptest.WithMail, func(i *apptest.Instance) { i.Clock.Set("2026-02-20T12:00:00Z") })
	q.Check(byAcme + `"cost": 40, "labels": {"project": "acme"}}`).Expect(http.StatusOK)
	q.Clock.Set("2026-03-10T11:59:59Z") // so that the sliding windows have two halves
	q.Check(byAcme + `"cost": 7}`).Expect(http.StatusOK)
	q.Clock.Set(populatedAt)

	q.Check(byAcme + `"route": "POST /links", "units": {"tokens": 100}, "labels": {"project": "acme"}}`).Expect(http.StatusOK)
	q.Check(byAcme + `"route": "GET /closed"}`).Expect(http.StatusTooManyRequests)
	q.Check(`{"key": "the-restricted-secret-of-acme", "route": "GET /maps/1", "ip": "198.51.100.7"}`).Expect(http.StatusForbidden)
	q.Check(repeatedCheck).Expect(http.StatusOK)
	q.Check(`{"key": "the-secret-of-a-bystander"}`).Expect(http.StatusOK)
	q.Check(`{"ip": "2001:db8::1"}`).Expect(http.StatusOK)
	held.Reservation = q.Check(byAcme + `"route": "GET /stream", "cost": 10, "units": {"tokens": 900}}`).Expect(http.StatusOK).Answer().Reservation
	q.API("PUT /accounts/acme/counters/tokens", `{"used": 1200}`).Expect(http.StatusOK)

	held.RotatedKey = q.API("POST /accounts/acme/keys/rotated/rotate", `{"overlap_seconds": 3600}`, "Idempotency-Key: rotation").Secret()
	q.API("DELETE /accounts/acme/keys/revoked", "").Expect(http.StatusNoContent)
	q.API("POST /accounts/acme/credits", `{"id": "acme-1", "amount": "$5", "note": "For Acme"}`).Expect(http.StatusCreated)
	q.API("POST /accounts/acme/overrides", `{"rule": "tokens", "extra": 1}`).Expect(http.StatusOK) // records the former overrides
	q.API("DELETE /accounts/departed", "").Expect(http.StatusNoContent)
	q.API("PATCH /settings", `{"product_name": "Snip"}`).Expect(http.StatusOK)
	held.Token = q.API("POST /tokens", `{"name": "reader", "role": "viewer"}`).Secret()
	held.OperatorSession = q.SignIn("admin").Secret()
	held.PortalLink = q.API("POST /accounts/acme/portal-links", "").Link()

	failing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(failing.Close)
	held.WebhookURL = failing.URL + "/hook"
	held.WebhookSecret = q.API("POST /webhooks", `{"name": "desk", "url": "`+held.WebhookURL+`"}`).Secret()
	customer := q.Customer("acme")
	held.CustomerSession = customer.Secret()
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "5000", "message", "Acme is growing").Expect(http.StatusSeeOther)
	apptest.Eventually(t, "a delivery has failed", func() bool {
		return strings.Contains(q.API("GET /webhooks/desk/deliveries", "").Body, "404")
	})

	member := q.Member("ann@acme.example")
	member.Post("/portal/people/alerts").Expect(http.StatusSeeOther)
	member.Post("/portal/people/invite", "email", "bob@acme.example").Expect(http.StatusSeeOther)
	q.Visitor().Post("/portal/sign-up", "email", "newcomer@example.com").Expect(http.StatusSeeOther)
	q.Visitor().Post(q.MailedLink("newcomer@example.com")).Expect(http.StatusOK)
	q.AwaitMail()

	q.Apply(`plans: [{name: formats, costs: [{route: "/login.{format}", cost: 2}]}]`) // records a feature
	q.API("DELETE /plans/formats", "").Expect(http.StatusNoContent)
	// A pending charge stays in the table only while an instance has claimed it.
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO pending_charges (account_id, due_at, data) VALUES (1, 'infinity', '')")

	q.API("GET /billing", "").Expect(http.StatusOK) // makes February final
	q.Stop()
	q = q.Peer()
	for _, table := range tablesOf(t, q) {
		if table != "usage_batches" { // A batch stays only until it is folded. Package usage tests its format.
			require.NotEmpty(t, rowsOf(t, q, table), "startPopulated must put a row into %s", table)
		}
	}
	return q, held
}

func tablesOf(t *testing.T, q *apptest.Instance) []string {
	t.Helper()
	return testenv.Query[string](t, q.Config.DatabaseURL, "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")
}

// rowsOf returns a table's rows as JSON.
func rowsOf(t *testing.T, q *apptest.Instance, table string) []string {
	t.Helper()
	return testenv.Query[string](t, q.Config.DatabaseURL, "SELECT to_jsonb(r)::text FROM "+table+" r")
}
