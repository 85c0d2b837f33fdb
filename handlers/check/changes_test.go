package check_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestAMoveToAnotherPlanKeepsSpending(t *testing.T) {
	q := start(t, "name: daily, limit: 5, window: day")
	q.API("PUT /plans/pro", `{"rules": [{"name": "Daily", "limit": 12, "window": "day"}]}`).Expect(http.StatusOK)
	assert.Equal(t, 5, q.Passes(30, byFirstKey))
	q.API("PATCH /accounts/acme", `{"plan": "pro"}`).Expect(http.StatusOK)
	assert.Equal(t, 7, q.Passes(30, byFirstKey))
}

func TestLoweringALimitKeepsSpending(t *testing.T) {
	q := start(t, "name: hour, limit: 50, window: 1h")
	q.Passes(8, byFirstKey)
	q.Apply(planWith("name: hour, limit: 10, window: 1h"))
	assert.Equal(t, 2, q.Passes(5, byFirstKey))
	q.Apply(planWith("name: hour, limit: 5, window: 60 minutes"))
	assert.Equal(t, "0", q.Check(byFirstKey).Expect(http.StatusTooManyRequests).Header.Get("X-RateLimit-Remaining"))
}

func TestSavingUnchangedKeepsSpendingAndReset(t *testing.T) {
	rule := "name: hour, limit: 5, window: 1h, algorithm: sliding_log"
	q := start(t, rule)
	before := q.Check(byFirstKey).Answer().Rules

	assert.JSONEq(t, `{"changes": []}`, q.Apply(planWith(rule)).Body)
	q.API("PUT /plans/basic", q.API("GET /plans/basic", "").Body).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"plan": "basic", "time_zone": "UTC"}`).Expect(http.StatusOK)

	assert.Equal(t, before, q.Check(with(`"peek": true`)).Answer().Rules)
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `"version":1,`)
}

func TestRotationSharesOneAllowance(t *testing.T) {
	q := start(t, "name: hour, limit: 3, window: 1h")
	q.Passes(1, byFirstKey)
	second := `{"key": "` + q.API("POST /accounts/acme/keys/first/rotate", `{"overlap_seconds": 60}`).Secret() + `"}`
	assert.Equal(t, 1, q.Passes(1, byFirstKey))
	assert.Equal(t, 1, q.Passes(3, second))

	q.Clock.Advance(time.Minute)
	q.Check(byFirstKey).Expect(http.StatusUnauthorized)
	third := `{"key": "` + q.API("POST /accounts/acme/keys/first/rotate", "").Secret() + `"}`
	q.Check(second).Expect(http.StatusUnauthorized)
	assert.Equal(t, 0, q.Passes(1, third))
}

func TestChangesReachOtherInstances(t *testing.T) {
	q := start(t, "name: hour, limit: 1000000, window: 1h")
	peer := q.Peer()
	becomes := func(status int, check string) {
		q.Check(check).Expect(status)
		apptest.Eventually(t, "the peer agrees", func() bool { return peer.Check(check).Status == status })
	}

	q.API("DELETE /accounts/acme/keys/first", "").Expect(http.StatusNoContent)
	becomes(http.StatusUnauthorized, byFirstKey)

	testenv.Execute(t, q.Config.DatabaseURL,
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
	q.API("PATCH /accounts/acme", `{"name": "acme-inc", "suspended": true}`).Expect(http.StatusOK)
	becomes(http.StatusForbidden, `{"account": "acme-inc"}`)
	becomes(http.StatusBadRequest, `{"account": "acme"}`)

	q.API("DELETE /accounts/acme-inc", "").Expect(http.StatusNoContent)
	becomes(http.StatusUnauthorized, bySecondKey)
	q.API("DELETE /plans/basic", "").Expect(http.StatusNoContent)
	becomes(http.StatusBadRequest, `{"plan": "basic", "user": "ann"}`)
}

func TestOverrides(t *testing.T) {
	q := start(t, "name: monthly, limit: 2, window: month")
	assert.Equal(t, 2, q.Passes(9, byFirstKey))

	q.API("PATCH /accounts/acme", `{"overrides": [
		{"rule": "MONTHLY", "limit": 4}, {"rule": "monthly", "extra": 1},
		{"rule": "monthly", "extra": 10, "expires_at": "2026-03-10 13:00"}]}`).Expect(http.StatusOK)
	assert.EqualValues(t, 15, q.Check(byFirstKey).Answer().Limit)
	q.Clock.Advance(time.Hour)
	assert.Equal(t, 2, q.Passes(9, byFirstKey))

	q.API("PUT /plans/pro", `{"rules": [{"name": "monthly", "limit": 100, "window": "month"}]}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"plan": "pro"}`).Expect(http.StatusOK)
	assert.EqualValues(t, 101, q.Check(byFirstKey).Answer().Limit, "a move drops the limit and keeps the extra")

	q.API("PUT /plans/pro", `{}`).Expect(http.StatusOK)
	assert.Empty(t, apptest.Decode[model.Account](q.API("GET /accounts/acme", "")).Overrides, "they go with their rule")
}

func TestKeyBudgetAndExpiry(t *testing.T) {
	q := start(t, "name: monthly, limit: 100, window: month")
	q.API("PATCH /accounts/acme/keys/first", `{"budget": 10, "expires_at": "2026-04-02"}`).Expect(http.StatusOK)
	assert.Equal(t, 2, q.Passes(3, with(`"cost": 4`)))
	assert.Equal(t, wire.QuotaExceeded, q.Check(with(`"cost": 4`)).Answer().Reason)
	assert.EqualValues(t, 91, q.Check(bySecondKey).Answer().Remaining)

	q.Clock.Set("2026-04-01T23:59:59Z")
	q.Check(with(`"cost": 10`)).Expect(http.StatusOK)
	q.Clock.Advance(time.Second)
	q.Check(byFirstKey).Expect(http.StatusUnauthorized)
}

func TestQuotasFollowTheAccountsCalendar(t *testing.T) {
	q := start(t, "name: monthly, limit: 5, window: month")
	q.API("PATCH /accounts/acme", `{"time_zone": "Europe/Berlin", "billing_anchor": "2026-01-31"}`).Expect(http.StatusOK)
	for _, start := range []string{"2027-01-30T23:00:00Z", "2027-02-27T23:00:00Z", "2027-03-30T22:00:00Z"} {
		q.Clock.Set(start)
		q.Clock.Advance(-time.Second)
		q.Passes(5, byFirstKey)
		assert.EqualValues(t, 1000, q.Check(byFirstKey).Answer().RetryAfter)
		q.Clock.Advance(time.Second)
		assert.Equal(t, 5, q.Passes(6, byFirstKey), start)
	}
}
