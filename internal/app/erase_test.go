package app_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var (
	acmeInWords  = regexp.MustCompile(`(?i)\b(acme|u42)\b|renamed|berlin|GET /stream|198\.51\.100\.7|rotated`) // random ids can hold short words
	acmeByNumber = regexp.MustCompile(`"account_id": 1\b`)
)

// tracesOfAcme lists the tables and Redis keys that hold any of acme's data, other than
// its ID in the record of its deletion.
func tracesOfAcme(t *testing.T, q *apptest.Instance) (traces []string) {
	t.Helper()
	for _, table := range tablesOf(t, q) {
		rows, recordsDeletion := rowsOf(t, q, table), table == "deletions" || table == "sweeps" || table == "audit"
		for i := range rows { // the audit log's fixed wording is not customer data
			rows[i] = strings.ReplaceAll(rows[i], "rotated the key", "")
		}
		if slices.ContainsFunc(rows, acmeInWords.MatchString) || (!recordsDeletion && slices.ContainsFunc(rows, acmeByNumber.MatchString)) {
			traces = append(traces, table)
		}
	}
	keys, err := q.Redis.Client.Keys(t.Context(), "*{a:1}*").Result()
	require.NoError(t, err)
	return append(traces, keys...)
}

func TestNothingRemainsOfADeletedAccount(t *testing.T) {
	t.Parallel()
	q, held := startPopulated(t)
	q.API("POST /requests/1/decline", "").Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"name": "renamed"}`).Expect(http.StatusOK)
	bystander := q.API("GET /accounts/bystander/usage", "").Body
	require.Greater(t, len(tracesOfAcme(t, q)), 20)

	q.Check(byAcme + `"route": "GET /closed"}`).Expect(http.StatusTooManyRequests) // not yet flushed
	q.Check(byAcme + `"cost": 1}`).Expect(http.StatusOK)
	q.API("DELETE /accounts/renamed", "").Expect(http.StatusNoContent)
	q.Check(byAcme + `"cost": 1}`).Expect(http.StatusUnauthorized)
	q.Do("POST /check/settle", `{"reservation": "`+held.Reservation+`"}`, "Authorization: Bearer "+apptest.Token).Expect(http.StatusGone)
	q.Stop()
	q = q.Peer()
	assert.JSONEq(t, bystander, q.API("GET /accounts/bystander/usage", "").Body)

	q.Clock.Advance(time.Minute)
	apptest.Eventually(t, "acme is swept up", func() bool { return len(tracesOfAcme(t, q)) == 0 })
	assert.Len(t, rowsOf(t, q, "deliveries"), 1, "that of the other account's sign-up")
	assert.EqualValues(t, 1, q.Check(`{"key": "the-secret-of-a-bystander", "peek": true}`).Answer().Rules[0].Used)
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `"actor":"--admin-token","action":"delete","kind":"account","name":"#1"`)
	assert.Contains(t, q.API("GET /audit", "").Body, "bystander/main")

	// This simulates an instance that was cut off from Postgres, and so learned of the deletion late.
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO billing_totals VALUES (1, '2026-02-28', '2026-03-31', 1, 0, 1)")
	q.Clock.Advance(24 * time.Hour)
	apptest.Eventually(t, "acme is swept up again", func() bool { return len(tracesOfAcme(t, q))+len(rowsOf(t, q, "sweeps")) == 0 })
}

// The ages are those of the table in docs/running/maintenance.md.
func TestRetention(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	q, _ := startPopulated(t)
	q.API("DELETE /webhooks/desk", "").Expect(http.StatusNoContent)
	kept := slices.DeleteFunc(tablesOf(t, q), func(table string) bool {
		return slices.Contains(strings.Fields("webhooks deliveries sweeps links link_secrets sessions idempotency_records usage_flushes usage_batches usage_recent"), table)
	})
	restartAfter := func(age time.Duration) {
		q.Stop()
		q.Clock.Set(populatedAt)
		q.Clock.Advance(age)
		q = q.Peer(func(i *apptest.Instance) { i.Config.UsageDays = 90 })
	}
	for _, step := range []struct {
		age, grain time.Duration
		tables     []string
	}{
		{25 * time.Hour, time.Minute, []string{"usage_minutes"}},
		{7 * day, day, []string{"usage_callers", "usage_names", "denials", "mail"}},
		{35 * day, time.Hour, []string{"usage_hours", "refusals"}},
		{90 * day, day, []string{"usage_days", "usage_details", "usage_labels", "shadow_refusals", "shadow_tallies", "events"}},
	} {
		// The expiry job deletes links last, so an expired link disappears once the job has finished.
		for _, age := range []time.Duration{step.age - time.Second, step.age + step.grain + time.Second} {
			testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO links (hash, purpose, expires_at) VALUES ('', 'demo', 'epoch')")
			restartAfter(age)
			apptest.Eventually(t, "old rows are deleted", func() bool {
				return len(testenv.Query[string](t, q.Config.DatabaseURL, "SELECT purpose FROM links WHERE hash = ''")) == 0
			})
			if age > step.age {
				kept = slices.DeleteFunc(kept, func(table string) bool { return slices.Contains(step.tables, table) })
			}
			for _, table := range slices.Concat(kept, step.tables) {
				assert.Equal(t, slices.Contains(kept, table), len(rowsOf(t, q, table)) > 0, "%s after %s", table, age)
			}
		}
	}
}
