package alerts_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	nearlyUsed = "Reached 80% of the monthly quota"
	usedUp     = "Used up the monthly quota"
)

func TestEachThresholdRaisesOneEventAPeriodAcrossInstances(t *testing.T) {
	q := start(t, "{name: monthly, limit: 11, window: month}")
	second, third := q.Peer(), q.Peer()

	q.Passes(8, byMain)
	assert.Empty(t, awaitScan(t, q), "8 of 11 is under 80%")
	second.Passes(1, bySpare)
	require.Equal(t, []string{nearlyUsed}, awaitScan(t, second))
	event := eventsOf(q, "acme")[0]
	assert.Equal(t, model.Event{ID: event.ID, Type: "quota.threshold_crossed", At: q.Clock.Now(), Data: model.EventData{
		Account: "acme", Summary: nearlyUsed,
		Quota: &model.Crossing{Rule: "monthly", Window: "month", Threshold: 80, Limit: 11, Used: 9, ResetsAt: testenv.Time("2026-04-01T00:00:00Z")},
	}}, event)

	for _, instance := range []*apptest.Instance{q, second, third} {
		instance.Passes(3, byMain)
	}
	assert.Equal(t, []string{nearlyUsed, usedUp}, awaitScan(t, third))

	q.Clock.Set("2026-03-31T23:59:59Z")
	q.Stop()
	q = q.Peer()
	q.Passes(1, byMain)
	assert.Equal(t, []string{nearlyUsed, usedUp}, awaitScan(t, q), "neither time nor a restart repeats them")

	q.Clock.Advance(time.Second)
	q.Check(`{"account": "acme", "cost": 11}`).Expect(http.StatusOK)
	assert.Equal(t, []string{nearlyUsed, usedUp, nearlyUsed, usedUp}, awaitScan(t, q))
	assert.Empty(t, q.Log.String()+second.Log.String()+third.Log.String())
}

func TestATopUpRenewsOnlyTheThresholdsThatItUndoes(t *testing.T) {
	q := start(t, "{name: monthly, limit: 10, window: month}")
	q.Passes(8, byMain)
	require.Equal(t, []string{nearlyUsed}, awaitScan(t, q))
	q.Passes(2, byMain)
	require.Equal(t, []string{nearlyUsed, usedUp}, awaitScan(t, q))

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 2}`).Expect(http.StatusOK)
	assert.Equal(t, 2, q.Passes(3, byMain))
	assert.Equal(t, []string{nearlyUsed, usedUp, usedUp}, awaitScan(t, q))
}

func TestAMonthsEventDoesNotCoverTheDaysOfAQuotaWithItsName(t *testing.T) {
	q := start(t, "{name: quota, limit: 100, window: month}")
	q.API("PATCH /settings", `{"quota_thresholds": [100]}`).Expect(http.StatusOK)
	q.Check(`{"account": "acme", "cost": 100}`).Expect(http.StatusOK)
	require.Len(t, awaitScan(t, q), 1)

	q.Apply("plans: [{name: basic, rules: [{name: quota, limit: 1, window: day}]}]")
	q.Passes(1, byMain)
	assert.Len(t, awaitScan(t, q), 2)
}

func TestARefundDoesNotMakeAThresholdNewsAgain(t *testing.T) {
	q := start(t, "{name: monthly, limit: 10, window: month}")
	reservation := q.Check(`{"account": "acme", "cost": 8, "reserve": true}`).Answer().Reservation
	require.Equal(t, []string{nearlyUsed}, awaitScan(t, q))
	q.Do("POST /check/settle", `{"reservation": "`+reservation+`", "cost": 1}`, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	awaitScan(t, q)
	q.Passes(8, byMain)
	assert.Equal(t, []string{nearlyUsed}, awaitScan(t, q))
}

func TestQuotasOfKeysRaiseEventsAndOtherRulesDoNot(t *testing.T) {
	q := start(t, `{name: daily, limit: 4, window: day, per: key}, {name: users, limit: 4, window: day, per: user},
		{name: hour, limit: 4, window: 1h}, {name: blocked, limit: 0, window: day, routes: [/admin]},
		{name: tried, limit: 1, window: month, mode: shadow}`)
	q.API("PATCH /settings", `{"quota_thresholds": [100, 50, 50]}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme/keys/spare", `{"budget": 1}`).Expect(http.StatusOK)
	q.Passes(3, byMain)
	q.Passes(1, bySpare)
	assert.Equal(t, []string{
		"Reached 50% of the daily quota of the key main", "Reached 50% of the budget of the key spare", "Used up the budget of the key spare",
	}, awaitScan(t, q))
}

func TestWhatIsCrossedJustBeforeAShutdownIsRaisedAfterIt(t *testing.T) {
	q := start(t, "{name: monthly, limit: 10, window: month}")
	awaitScan(t, q)
	q.Passes(8, byMain)
	q.Stop()
	q.Clock.Advance(time.Hour)
	assert.Equal(t, []string{nearlyUsed}, awaitScan(t, q.Peer()))
}

func TestWhatIsCrossedBeforeRedisFailsIsRaisedWhenItReturns(t *testing.T) {
	q := start(t, "{name: monthly, limit: 10, window: month}, {name: blocked, limit: 0, window: day, routes: [/admin]}")
	q.API("PATCH /settings", `{"quota_thresholds": [], "refusal_minutes": 1}`).Expect(http.StatusOK)
	q.Passes(8, byMain)
	q.Passes(10, `{"key": "the-spare-key-of-acme", "route": "GET /admin"}`)
	q.Stop()
	proxy := testenv.StartProxy(t, "redis.sock", q.Redis.Socket())
	cutOff := q.Peer(func(i *apptest.Instance) {
		i.Config.RedisURL, i.Config.RedisTimeout = "unix://"+proxy.Socket, 100*time.Millisecond
	})
	proxy.Silence(true)
	cutOff.API("PATCH /settings", `{"quota_thresholds": [80]}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Minute)
	apptest.Eventually(t, "the 429 rate is noticed without Redis", func() bool { return len(eventsOf(cutOff, "acme")) == 1 })

	q.Clock.Advance(time.Hour)
	cutOff.Stop()
	assert.Equal(t, []string{"The key spare keeps being rate limited", nearlyUsed}, awaitScan(t, q.Peer()))
}

func TestAHigh429RateRaisesOneEventUntilItHasCalmedDown(t *testing.T) {
	q := start(t, "{name: minute, limit: 4, window: 1m, algorithm: fixed_window}, {name: tried, limit: 1, window: day, mode: shadow}")
	q.API("PATCH /settings", `{"refusal_minutes": 3}`).Expect(http.StatusOK)
	send := func(checksByMinute ...int) []string {
		for _, checks := range checksByMinute {
			q.Passes(checks, byMain)
			q.Passes(5, bySpare)
			q.API("GET /accounts/acme/usage", "") // flushes the minute before it ends
			q.Clock.Advance(time.Minute)
		}
		return awaitScan(t, q)
	}
	assert.Empty(t, send(40, 40, 7, 40), "one minute was under 50%")
	require.Equal(t, []string{"The key main keeps being rate limited"}, send(8, 8))
	assert.Equal(t, &model.HighRefusals{
		Period: model.Period{Start: testenv.Time("2026-03-10T12:03:00Z"), End: testenv.Time("2026-03-10T12:06:00Z")},
		Tally:  model.Tally{Allowed: 12, Refused: 44, Cost: 12},
	}, eventsOf(q, "acme")[0].Data.Refusals)

	for range 2 {
		q.Clock.Advance(50 * time.Minute)
		assert.Len(t, send(8, 8, 8), 1)
	}
	q.Clock.Advance(time.Hour)
	assert.Len(t, send(8, 8, 8), 2)
}

func TestARequestRaisesAnEventThatOnlyItsAccountSees(t *testing.T) {
	q := start(t, "{name: monthly, limit: 10, window: month}")
	customer := q.Customer("acme")
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "1,000", "message", "<b>soon</b>").Expect(http.StatusSeeOther)
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "5").Expect(http.StatusConflict)
	customer.Post("/portal/ask-for-plan", "plan", "pro").Expect(http.StatusSeeOther)
	assert.Equal(t, []string{"Requested 1,000 more (monthly quota)", "Requested the plan pro"}, awaitScan(t, q))

	events := customer.Get("/portal/events").Text()
	assert.Contains(t, events, "<b>soon</b>")
	assert.NotContains(t, events, "once quota")
	assert.NotContains(t, q.KeyHolder("the-main-key-of-acme").Get("/portal").Expect(http.StatusOK).Text(), "Requested")
	assert.Regexp(t, "Used up the once quota .* Requested the plan pro acme", q.SignIn("viewer").Get("/console/events").Text())

	q.API("PATCH /accounts/acme", `{"name": "apex"}`).Expect(http.StatusOK)
	assert.Equal(t, "apex", eventsOf(q, "apex")[0].Data.Account)
	q.API("DELETE /accounts/apex", "").Expect(http.StatusNoContent)
	assert.NotContains(t, q.API("GET /events", "").Body, "Requested")
}

func TestThresholdsAreReadAsTypedOrRefusedByName(t *testing.T) {
	q := start(t, "")
	settings := func() model.AlertSettings { return apptest.Decode[model.AlertSettings](q.API("GET /settings", "")) }
	defaults := model.AlertSettings{QuotaThresholds: []int64{80, 100}, RefusalPercent: 50, RefusalMinutes: 5}
	for body, field := range map[string]string{
		`{"quota_thresholds": [0]}`: "quota_thresholds", `{"quota_thresholds": [101]}`: "quota_thresholds", `{"quota_thresholds": [0.8]}`: "quota_thresholds",
		`{"quota_thresholds": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}`: "quota_thresholds",
		`{"quota_thresholds": [5], "refusal_percent": -1}`:          "refusal_percent", `{"refusal_minutes": 61}`: "refusal_minutes",
	} {
		assert.Contains(t, q.API("PATCH /settings", body).Expect(http.StatusUnprocessableEntity).Detail(), field)
	}
	admin := q.SignIn("admin")
	save := func(thresholds string) apptest.Response {
		return admin.Post("/console/events/thresholds", "quota_thresholds", thresholds, "refusal_percent", "25 %", "refusal_minutes", "10")
	}
	assert.Contains(t, save("0.8").Expect(http.StatusUnprocessableEntity).Text(), "whole percentages")
	assert.Equal(t, defaults, settings())

	save(" 100%; 75 % 90,").Expect(http.StatusSeeOther)
	assert.Equal(t, model.AlertSettings{QuotaThresholds: []int64{75, 90, 100}, RefusalPercent: 25, RefusalMinutes: 10}, settings())
	save("").Expect(http.StatusSeeOther)
	q.API("PATCH /settings", `{"product_name": "Snip"}`).Expect(http.StatusOK)
	assert.Equal(t, []int64{}, settings().QuotaThresholds)
	q.API("PATCH /settings", `{"quota_thresholds": null, "refusal_percent": null, "refusal_minutes": null}`).Expect(http.StatusOK)
	assert.Equal(t, defaults, settings())
}
