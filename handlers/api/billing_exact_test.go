package api_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	billedAndFree = `
plans:
  - name: billed
    rules:
      - {name: monthly, limit: 10000, window: month, routes: [/paid]}
      - {name: tokens, limit: 1000, window: 1m, counts: tokens, routes: [/paid]}
      - {name: flood, limit: 1000, window: 1m, counts: requests, consistency: divided}
  - {name: free, rules: [{name: daily, limit: 1000, window: day}]}
accounts: [{name: acme, plan: billed}]`
	paid = `{"account": "acme", "route": "/paid", `
)

func startBilled(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, billedAndFree)
}

// discardUsage makes Postgres drop what instances flush, as if they were killed first.
func discardUsage(t *testing.T, q *apptest.Instance) (restore func()) {
	t.Helper()
	testenv.Execute(t, q.Config.DatabaseURL, `
		CREATE OR REPLACE FUNCTION discard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER discard BEFORE INSERT ON usage_batches FOR EACH ROW EXECUTE FUNCTION discard()`)
	return func() { testenv.Execute(t, q.Config.DatabaseURL, "DROP TRIGGER discard ON usage_batches") }
}

// refuseWrites makes Redis reject every check, and returns a function that waits until it counts again.
func refuseWrites(t *testing.T, q *apptest.Instance) (resume func()) {
	t.Helper()
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	return func() {
		require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
		apptest.Eventually(t, "Redis is used again", func() bool { return !q.Check(paid + `"peek": true}`).Answer().Degraded })
	}
}

func settleAt(q *apptest.Instance, reservation string, cost int) {
	q.Do("POST /check/settle", fmt.Sprintf(`{"reservation": %q, "cost": %d}`, reservation, cost), "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
}

// summary describes the figures of acme's line.
func summary(q *apptest.Instance, period string) string {
	line := billingOf(q, period)[0]
	return fmt.Sprintf("allowed %d, unconfirmed %d, uncertain %d, cost %d, exact %t %s",
		line.Allowed, line.Unconfirmed, line.Uncertain, line.Cost, line.Exact, line.InexactReason)
}

func TestTheBillNeedsNoHistory(t *testing.T) {
	q := startBilled(t)
	q.Passes(1, paid+`"units": {"tokens": 5, "images": 2}}`)
	billingOf(q, "")
	restore := discardUsage(t, q)
	reservation := q.Check(paid + `"cost": 1000, "units": {"tokens": 70, "images": 1}, "reserve": true}`).Answer().Reservation
	billingOf(q, "")
	restore()
	settleAt(q, reservation, 10)

	line := billingOf(q, "")[0]
	assert.Equal(t, model.Tally{Allowed: 2, Cost: 11}, line.Tally)
	assert.Equal(t, model.Units{"tokens": 75, "images": 2}, line.Units, "only a unit that a rule names is exact")
	assert.True(t, line.Exact)
	assert.Equal(t, line.Tally, apptest.Decode[report.List[model.AccountSummary]](q.API("GET /accounts", "")).Items[0].Tally)
	assert.Equal(t, line.BillingTotal, apptest.Decode[report.List[model.BillingTotal]](q.API("GET /accounts/acme/billing-periods", "")).Items[0])
	assert.Equal(t, model.Tally{Allowed: 1}, usageOf(q, "/accounts/acme/usage").Tally, "history has a refund without its charge")

	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 0, exact false data_lost", summary(q, ""))
}

func TestAPeriodThatLostDataComesFromHistoryAndTheNextIsExact(t *testing.T) {
	q := startBilled(t)
	q.Passes(1, paid+`"cost": 2}`)
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	q.Passes(5, paid+`"cost": 2}`)
	assert.Equal(t, "allowed 6, unconfirmed 0, uncertain 0, cost 12, exact false data_lost", summary(q, ""))

	q.Clock.Set("2026-04-10T00:00:00Z")
	q.Passes(1, paid+`"cost": 2}`)
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 2, exact true ", summary(q, ""))
	assert.Equal(t, "allowed 6, unconfirmed 0, uncertain 0, cost 12, exact false data_lost", summary(q, "previous"))
}

func TestARestartOfRedisIsALossOnlyIfHistoryCannotRuleThatOut(t *testing.T) {
	q := startBilled(t)
	q.Passes(3, paid+`"cost": 1}`)
	q.Clock.Advance(time.Hour)
	q.Stop()
	q.Redis.Stop()
	q.Redis.Start(t)
	q = q.Peer()
	assert.Equal(t, "allowed 3, unconfirmed 0, uncertain 0, cost 3, exact true ", summary(q, ""))

	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances (id, name, seen_at, features) VALUES ('killed', '', now() - interval '1 minute', '{meters}')")
	apptest.Eventually(t, "the instance counts as lost", func() bool {
		return testenv.Query[int](t, q.Config.DatabaseURL, "SELECT count(*) FROM incidents WHERE kind = 'instance_lost'")[0] > 0
	})
	assert.Equal(t, "allowed 3, unconfirmed 0, uncertain 0, cost 3, exact false data_lost", summary(q, ""))
}

func TestALineThatIsNotExactKeepsTheQuotasOfItsMeter(t *testing.T) {
	q := startBilled(t)
	q.Clock.Advance(time.Hour)
	reservation := q.Check(paid + `"cost": 1000, "reserve": true}`).Answer().Reservation
	q.API("PATCH /accounts/acme", `{"plan": "free"}`).Expect(http.StatusOK)
	settleAt(q, reservation, 10)

	line := billingOf(q, "")[0]
	require.Equal(t, model.PlanNotBilled, line.InexactReason)
	require.Len(t, line.Quotas, 1)
	assert.Equal(t, []int64{10, 10}, []int64{line.Cost, line.Quotas[0].Used})
}

func TestALostSettlementIsNoticed(t *testing.T) {
	q := startBilled(t)
	reservation := q.Check(paid + `"cost": 1000, "reserve": true}`).Answer().Reservation
	meter := q.Redis.Client.Keys(t.Context(), "*%meter").Val()[0]
	snapshot := q.Redis.Client.Dump(t.Context(), meter).Val()
	settleAt(q, reservation, 10)
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 10, exact true ", summary(q, ""))

	require.NoError(t, q.Redis.Client.RestoreReplace(t.Context(), meter, 0, snapshot).Err())
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 10, exact false data_lost", summary(q, ""))
}

func TestChecksWithoutRedisAreAddedOnceAsUnconfirmed(t *testing.T) {
	q := startBilled(t)
	q.Passes(2, `{"account": "acme", "route": "/only-a-local-rule"}`)
	assert.Equal(t, "allowed 2, unconfirmed 2, uncertain 0, cost 2, exact true ", summary(q, ""))

	resume := refuseWrites(t, q)
	for _, fields := range []string{`"cost": 10}`, `"cost": 100, "idempotency_key": "once"}`, `"cost": 1000, "idempotency_key": "twice"}`} {
		require.True(t, q.Check(paid+fields).Expect(http.StatusOK).Answer().Degraded)
	}
	settleAt(q, q.Check(paid+`"cost": 5000, "reserve": true}`).Answer().Reservation, 3000)
	assert.Equal(t, "allowed 6, unconfirmed 6, uncertain 0, cost 4112, exact false store_unavailable", summary(q, ""))

	// The repeat goes to another instance, before this one has added what it allowed.
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	later := q.Peer(func(i *apptest.Instance) { i.Clock = testenv.NewClock("2026-03-10T12:00:01Z") })
	later.Passes(1, paid+`"cost": 1000, "idempotency_key": "twice"}`)
	later.Stop()
	resume()
	assert.Equal(t, "allowed 6, unconfirmed 5, uncertain 0, cost 4112, exact true ", summary(q, ""))
	assert.EqualValues(t, 4110, billingOf(q, "")[0].Quotas[0].Used)
	assert.EqualValues(t, 4110, q.Check(paid + `"peek": true}`).Answer().Rules[0].Used)
}

func TestALineRemembersItsPlans(t *testing.T) {
	q := startBilled(t)
	moveAt := func(at, plan string) {
		q.Clock.Set(at)
		q.API("PATCH /accounts/acme", `{"plan": "`+plan+`"}`).Expect(http.StatusOK)
		q.Passes(1, paid+`"cost": 3}`)
	}
	moveAt("2026-03-15T00:00:00Z", "free")
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 3, exact false plan_not_billed", summary(q, ""))
	moveAt("2026-03-20T00:00:00Z", "billed")
	moveAt("2026-04-01T00:00:00Z", "free")
	q.API("DELETE /plans/billed", "").Expect(http.StatusNoContent)

	assert.Equal(t, "allowed 2, unconfirmed 0, uncertain 0, cost 6, exact false partly_metered", summary(q, "previous"))
	span := func(plan, from, to string) model.PlanSpan {
		return model.PlanSpan{Plan: plan, From: testenv.Time("2026-" + from + "T00:00:00Z"), To: testenv.Time("2026-" + to + "T00:00:00Z")}
	}
	march := billingOf(q, "previous")[0]
	assert.Equal(t, "billed", march.Plan)
	assert.Equal(t, []model.PlanSpan{span("billed", "03-01", "03-15"), span("free", "03-15", "03-20"), span("billed", "03-20", "04-01")}, march.Plans)
	assert.Equal(t, []model.PlanSpan{span("free", "04-01", "05-01")}, billingOf(q, "")[0].Plans)
}

func TestAFinalLineNeverChanges(t *testing.T) {
	q := startBilled(t)
	q.Apply("accounts: [{name: idle, plan: billed}, {name: unbilled, plan: free}]")
	q.Clock.Set("2026-03-31T23:59:00Z")
	reservation := q.Check(paid + `"cost": 50, "reserve": true}`).Answer().Reservation
	q.Clock.Advance(time.Hour)
	settleAt(q, reservation, 20)
	q.Clock.Set("2026-04-03T23:59:59Z")
	assert.False(t, billingOf(q, "2026-03")[0].Final)

	// This instance's clock is behind, so its checks arrive after their period is final.
	late := q.Peer(func(i *apptest.Instance) { i.Clock = testenv.NewClock("2026-03-31T12:00:00Z") })
	q.Clock.Advance(time.Second)
	march := q.API("GET /billing?period=2026-03", "").Body
	assert.Equal(t, "allowed 1, unconfirmed 0, uncertain 0, cost 20, exact true ", summary(q, "2026-03"))
	for _, line := range billingOf(q, "2026-03") {
		assert.True(t, line.Final, line.Account)
	}

	late.Passes(2, `{"account": "unbilled"}`)
	late.Stop()
	q.Apply(`
plans: [{name: billed, rules: [{name: other, limit: 1, window: month}]}]
accounts: [{name: acme, plan: free, display_name: Acme}, {name: idle, time_zone: Asia/Tokyo, billing_anchor: 2026-01-15}]`)
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	assert.Equal(t, march, q.API("GET /billing?period=2026-03", "").Body)
	assert.EqualValues(t, 2, billingOf(q, "")[2].Allowed)
}

func TestAPeriodIsClosedWithoutAnExportButNotWithoutRedis(t *testing.T) {
	q := startBilled(t)
	q.Passes(2, paid+`"cost": 3}`)
	resume := refuseWrites(t, q)
	q.Clock.Set("2026-05-10T00:00:00Z")
	assert.False(t, billingOf(q, "2026-03")[0].Final)
	resume()

	q.Peer()
	apptest.Eventually(t, "March and April are final", func() bool {
		return testenv.Query[int](t, q.Config.DatabaseURL, "SELECT count(final_line) FROM billing_totals")[0] == 2
	})
	assert.Len(t, apptest.Decode[report.List[model.BillingTotal]](q.API("GET /accounts/acme/billing-periods", "")).Items, 1)
}

func TestACheckThatRedisAllowedButItsCallerWasDeniedShows(t *testing.T) {
	t.Parallel()
	direct := apptest.Start(t, "plans: [{name: strict, rules: [{name: monthly, limit: 9, window: month, on_failure: closed}]}]\naccounts: [{name: acme, plan: strict}]")
	proxy := testenv.StartProxy(t, "redis.sock", direct.Redis.Socket())
	q := direct.Peer(func(i *apptest.Instance) { i.Config.RedisURL = "unix://" + proxy.Socket })
	allowed := int64(0)
	apptest.Eventually(t, "a check loses its reply", func() bool { // A background job may lose one first.
		q.Check(`{"account": "acme", "peek": true}`)
		proxy.DropNextReply()
		if q.Check(`{"account": "acme", "cost": 0}`).Status == http.StatusOK {
			allowed++
		}
		return billingOf(direct, "")[0].Allowed > allowed
	})
	billingOf(q, "")
	line := billingOf(direct, "")[0]
	assert.True(t, line.Exact)
	assert.Equal(t, line.Allowed-allowed, line.UncertainRefusals)
}

func TestAQuotaThatWasInShadowIsBilledAsItsCounter(t *testing.T) {
	q := startBilled(t)
	q.Apply("plans: [{name: billed, rules: [{name: monthly, limit: 99, window: month}, {name: tried, limit: 3, window: month, mode: shadow}]}]")
	q.Passes(5, `{"account": "acme"}`)
	q.API("POST /plans/billed/rules/tried/enforce", "").Expect(http.StatusOK)
	assert.Equal(t, model.QuotaTotal{Rule: "tried", Per: "account", Limit: 3, Used: 3}, billingOf(q, "")[0].Quotas[1])
}

func TestAQuotaThatWasSetInShadowKeepsItsUsageOnTheBill(t *testing.T) {
	q := startBilled(t)
	q.Apply("plans: [{name: billed, rules: [{name: monthly, limit: 99, window: month, mode: shadow}]}]")
	q.API("PUT /accounts/acme/counters/monthly", `{"used": 40}`).Expect(http.StatusOK)
	q.API("POST /plans/billed/rules/monthly/enforce", "").Expect(http.StatusOK)
	q.Passes(2, `{"account": "acme"}`)
	assert.EqualValues(t, 42, billingOf(q, "")[0].Quotas[0].Used)
}

func TestAnInstanceThatWasKilledLongAgoCountsAsLost(t *testing.T) {
	q := startBilled(t)
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances (id, name, seen_at) VALUES ('killed', '', now() - interval '2 hours')")
	q.Peer()
	assert.Contains(t, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT kind FROM incidents"), string(model.InstanceLost))
}

func TestTheCSVHasABoundedNumberOfUnitColumns(t *testing.T) {
	t.Parallel()
	lines := make([]model.BillingLine, 150)
	for i := range lines {
		lines[i].Units = model.Units{fmt.Sprint("a", i): 5, fmt.Sprint("b", i): 2, "tokens": 1}
	}
	lines[0].Units["spend"], lines[0].Units["images"], lines[0].MeteredUnits = 1, 1, []string{"images"}
	file, err := download.Billing(report.Billing{Lines: lines}, "csv")
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(file.Body)).ReadAll()
	require.NoError(t, err)
	units := rows[0][slices.Index(rows[0], "external_id")+1:]
	assert.Len(t, units, 203)
	assert.Subset(t, units, []string{"units.tokens", "units.a149", "units.spend", "units.images", "units.other"})
	assert.Equal(t, "2", rows[100][slices.Index(rows[0], "units.other")])
}
