package app_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/ssotest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// featuresConfig has the features of version 0.2.0 that [populatedConfig] lacks.
const featuresConfig = `
plans:
  - name: models
    prepaid: true
    upgrade_url: https://snip.example/upgrade?customer={external_id}
    prices: [{when: {model: wren}, per_million: {tokens: $100}}, {each: $0.01}]
    rules:
      - {name: per-model, counts: requests, window: 1h, per: account, by: model, limit: 10, limits: {wren: 200}}
      - {name: projects, counts: spend, window: month, by: project, limit: $50}
  - name: invoiced
    default: true
    prices: [{each: $0.01}]
    rules: [{name: monthly, window: month, included: 100, limit: 1000}]
accounts:
  - name: studio
    plan: models
    external_id: cus_studio
    emails: [noah@studio.example]
    metadata: {region: eu}
    low_balance: $1
    overrides: [{rule: projects, label: chat, limit: $80}]
    keys:
      - {name: chat, secret: the-chat-secret-of-studio, labels: {project: chat}, spend_budget: $20}
      - {name: paused, secret: the-paused-secret-of-studio, paused: true, expires_at: 2026-09-01}
  - name: insurer
    plan: invoiced
    next_plan: {plan: every, at: 2026-03-20}
    overrides: [{rule: monthly, limit: 2000}, {rule: monthly, limit: 3000, expires_at: 2026-03-15}]
    keys: [{name: main, secret: the-oldest-secret-of-insurer}]
  - {name: graduate, plan: every, next_plan: {plan: invoiced, at: "2026-03-10T12:00:00Z"}}
networks:
  - {cidr: 192.0.2.99, action: exempt, expires_at: 2026-06-01}
settings: {endpoints: ["GET /links/{code}"], terms_url: "https://snip.example/terms", api_url: "https://api.snip.example/links"}
`

const (
	byStudio      = `{"key": "the-chat-secret-of-studio", "labels": {"model": "wren"}, `
	repeatedWrite = "Idempotency-Key: first-top-up"
	topUp         = `{"rule": "monthly", "amount": 100}`
)

// featureSecrets are what the users of [addFeatures] hold.
type featureSecrets struct {
	PrepaidReservation, ExpiringToken, SSOSession, SignInLink, TopUpAnswer string
}

// addFeatures makes a populated installation use every feature, and returns a new instance of it.
func addFeatures(t *testing.T, q *apptest.Instance) (_ *apptest.Instance, held featureSecrets) {
	t.Helper()
	q.Stop()
	q = q.Peer(apptest.WithSSO)
	q.Clock.Advance(-time.Second) // so that graduate's change of plan is still ahead
	q.Apply(featuresConfig)
	q.Clock.Set(populatedAt)
	awaitNoRow(t, q, "accounts WHERE name = 'graduate' AND moved_from IS NULL")
	logo := base64.StdEncoding.EncodeToString([]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`))
	q.API("PATCH /settings", `{"logo": "`+logo+`"}`).Expect(http.StatusOK)

	q.API("POST /accounts/studio/credits", `{"id": "invoice-1", "amount": "$10"}`).Expect(http.StatusCreated)
	q.Check(byStudio + `"route": "GET /links/abc", "units": {"tokens": 1000}}`).Expect(http.StatusOK)
	held.PrepaidReservation = q.Check(byStudio + `"units": {"tokens": 5000}, "reserve": true}`).Expect(http.StatusOK).Answer().Reservation
	q.API("POST /accounts/studio/requests", `{"rule": "projects", "amount": "$5"}`).Expect(http.StatusCreated)
	q.API("POST /requests/2/decline", "").Expect(http.StatusOK)
	q.Mail.Next("noah@studio.example") // tells of the decision

	q.Check(`{"account": "insurer", "cost": 25}`).Expect(http.StatusOK)
	held.TopUpAnswer = q.API("POST /accounts/insurer/top-ups", topUp, repeatedWrite).Expect(http.StatusOK).Body
	q.API("POST /accounts/insurer/top-ups", topUp).Expect(http.StatusOK)
	for range 2 {
		q.API("POST /accounts/insurer/keys/main/rotate", `{"overlap_seconds": 3600}`).Expect(http.StatusOK)
	}
	q.Check(`{"external_id": "cus_walk_in"}`).Expect(http.StatusOK) // creates an account on the default plan
	q.API("PATCH /accounts/graduate", `{"billing_anchor": "2026-01-15"}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/bystander", `{"time_zone": "Asia/Tokyo"}`).Expect(http.StatusOK)

	network := apptest.Decode[model.Network](q.API("POST /networks", `{"cidr": "192.0.2.200", "action": "block"}`).Expect(http.StatusCreated))
	q.API(fmt.Sprint("DELETE /networks/", network.ID), "").Expect(http.StatusNoContent)
	q.API("POST /webhooks", `{"name": "retired", "url": "http://127.0.0.1:9/hook"}`).Expect(http.StatusCreated)
	q.API("PATCH /webhooks/retired", `{"disabled": true}`).Expect(http.StatusOK)
	held.ExpiringToken = q.API("POST /tokens", `{"name": "web-app", "role": "provision", "expires_at": "2026-03-11"}`).Secret()
	operator := q.SignInBySSO(ssotest.Person("sam", "admins"))
	held.SSOSession = operator.Secret()
	for _, newLink := range []func() apptest.Response{
		func() apptest.Response { return operator.Post("/console/accounts/studio/portal-link") },
		func() apptest.Response {
			return q.Do("POST /api/v1/accounts/studio/portal-links", "", "Authorization: Bearer "+held.ExpiringToken)
		},
	} {
		q.Visitor().Enter(newLink().Link())
		newLink().Link() // stays unused
	}
	q.KeyHolder("the-chat-secret-of-studio")
	q.API("POST /operators", `{"email": "invited@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	held.SignInLink = q.SignInLink("noah@studio.example")
	q.AwaitMail()
	awaitNoRow(t, q, "deliveries WHERE attempts = '[]'")

	storePendingCharge(t, q)
	return q.Peer(), held
}

// awaitNoRow waits for a background job, so that the job cannot change a fixture while it is being recorded.
func awaitNoRow(t *testing.T, q *apptest.Instance, from string) {
	t.Helper()
	apptest.Eventually(t, "there are no "+from, func() bool {
		return len(testenv.Query[bool](t, q.Config.DatabaseURL, "SELECT true FROM "+from)) == 0
	})
}

// storePendingCharge stops the instance while Redis takes no writes. No instance applies the charge until [tryFeatures] makes it due.
func storePendingCharge(t *testing.T, q *apptest.Instance) {
	t.Helper()
	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM pending_charges")
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.True(t, q.Check(`{"account": "insurer", "cost": 7}`).Expect(http.StatusOK).Answer().Degraded)
	q.Stop()
	// Opening a fixture is like a restart of Redis, which makes this account's line inexact. So it is recorded that way.
	q.Redis.Stop()
	q.Redis.Start(t)
	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE pending_charges SET due_at = 'infinity'")
}

// tryFeatures uses what [addFeatures] stored.
func tryFeatures(t *testing.T, q *apptest.Instance, held featureSecrets) {
	t.Helper()
	q.Stop()
	q = q.Peer(apptest.WithSSO)

	settlement := `{"reservation": "` + held.PrepaidReservation + `", "units": {"tokens": 2000}}`
	q.Do("POST /check/settle", settlement, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	assert.Contains(t, q.API("GET /accounts/studio/balance", "").Body, `"balance":9700000`)
	q.Check(`{"key": "the-paused-secret-of-studio"}`).Expect(http.StatusForbidden)
	q.Check(`{"key": "the-restricted-secret-of-acme", "route": "GET /links"}`).Expect(http.StatusForbidden)
	q.Check(`{"ip": "203.0.113.5"}`).Expect(http.StatusForbidden)
	assert.Equal(t, "studio", q.Check(`{"external_id": "cus_studio", "peek": true}`).Answer().Account)

	insurer := func() string {
		answer := q.Check(`{"key": "the-oldest-secret-of-insurer", "peek": true}`).Expect(http.StatusOK).Answer()
		return fmt.Sprint(answer.Rules[0].Used, " of ", answer.Rules[0].Limit)
	}
	assert.JSONEq(t, held.TopUpAnswer, q.API("POST /accounts/insurer/top-ups", topUp, repeatedWrite).Body)
	assert.Equal(t, "25 of 3200", insurer())
	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE pending_charges SET due_at = '-infinity'")
	apptest.Eventually(t, "the pending charge is applied", func() bool { return insurer() == "32 of 3200" })

	q.Visitor().Enter(held.SignInLink)
	q.Do("GET /console/tokens", "", "Cookie: quotaline_console_session="+held.SSOSession).Expect(http.StatusOK)
	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE operators SET sso_issuer = '"+q.Provider.Issuer()+"' WHERE sso_issuer IS NOT NULL")
	q.SignInBySSO(ssotest.Person("sam", "admins"))

	q.Do("GET /api/v1/plans", "", "Authorization: Bearer "+held.ExpiringToken).Expect(http.StatusOK)
	q.Clock.Set("2026-03-20T00:00:00Z")
	q.Do("GET /api/v1/plans", "", "Authorization: Bearer "+held.ExpiringToken).Expect(http.StatusUnauthorized)
	assert.Equal(t, "every", q.Check(`{"account": "insurer", "peek": true}`).Answer().Plan)
}

// unusedInFixtures are the tables and columns that a fixture has no data in.
var unusedInFixtures = []string{
	"instances",     // A fixture is taken after the last instance has stopped.
	"usage_batches", // A batch stays only until it is folded. Package usage tests its format.
	// These are set only while a message waits to be sent, or a receiver has asked for a pause.
	"mail.due_at", "webhooks.retry_at",
}

// assertComplete asserts that the installation uses every feature, and has data in every table and column.
func assertComplete(t *testing.T, q *apptest.Instance) {
	t.Helper()
	used := testenv.Query[string](t, q.Config.DatabaseURL, "SELECT name FROM features")
	for _, feature := range model.Features {
		if feature != model.FeatureMeters { // It is never recorded.
			assert.Contains(t, used, feature.Name, "addFeatures must use it")
		}
	}
	var unused []string
	for _, table := range tablesOf(t, q) {
		rows := rowsOf(t, q, table)
		if len(rows) == 0 {
			unused = append(unused, table)
		}
		for _, column := range nullColumns(t, rows) {
			unused = append(unused, table+"."+column)
		}
	}
	assert.ElementsMatch(t, unusedInFixtures, unused, "addFeatures must fill what is not listed")
}

// nullColumns returns the columns that are null in all of the rows, which are JSON objects.
func nullColumns(t *testing.T, rows []string) (columns []string) {
	t.Helper()
	for n, row := range rows {
		var values map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(row), &values))
		if n == 0 {
			columns = slices.Collect(maps.Keys(values))
		}
		columns = slices.DeleteFunc(columns, func(column string) bool { return string(values[column]) != "null" })
	}
	return columns
}
