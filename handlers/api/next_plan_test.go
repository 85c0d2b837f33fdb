package api_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const movingPlans = `
plans:
  - {name: Free, rules: [{name: monthly, limit: 10, window: month}]}
  - {name: pro, rules: [{name: monthly, limit: 1000, window: month}, {name: daily, limit: 5000, window: day}]}
  - {name: max, rules: [{name: monthly, limit: 9000, window: month}]}
`

// startOnPro starts an instance whose account acme is on the plan pro, and has the given further fields.
func startOnPro(t *testing.T, fields string, options ...apptest.Option) (_ *apptest.Instance, file string) {
	t.Helper()
	t.Parallel()
	file = movingPlans + "accounts: [{name: acme, plan: pro, keys: [{name: main}], " + fields + "}]"
	return apptest.Start(t, file, options...), file
}

func acmeOn(q *apptest.Instance) model.Account {
	return apptest.Decode[model.Account](q.API("GET /accounts/acme", "").Expect(http.StatusOK))
}

func patchAcme(q *apptest.Instance, body string) model.Account {
	return apptest.Decode[model.Account](q.API("PATCH /accounts/acme", body).Expect(http.StatusOK))
}

func monthlyLimitOn(q *apptest.Instance) int64 {
	return q.Check(`{"account": "acme", "peek": true}`).Answer().Rules[0].Limit
}

// planChangesOn returns the changes of plan that events report, newest first.
func planChangesOn(q *apptest.Instance) (changes []model.PlanChange) {
	for _, event := range apptest.Decode[report.List[model.Event]](q.API("GET /events", "").Expect(http.StatusOK)).Items {
		if event.Type == model.PlanChanged {
			changes = append(changes, *event.Data.Plan)
		}
	}
	return changes
}

func TestADowngradeAtThePeriodsEnd(t *testing.T) {
	q, _ := startOnPro(t, `time_zone: Europe/Berlin, next_plan: {plan: free, at: Period End},
		overrides: [{rule: monthly, limit: 2000}, {rule: monthly, extra: 5}, {rule: daily, extra: 1}]`)
	peer := q.Peer()
	const end = "2026-03-31T22:00:00Z"
	assert.Equal(t, &model.NextPlan{Plan: "Free", At: end}, acmeOn(q).NextPlan)
	assert.Contains(t, q.API("GET /config", "").Body, `at: "`+end+`"`)

	q.Clock.Set("2026-03-31T21:59:59Z")
	q.Check(`{"account": "acme", "cost": 500}`).Expect(http.StatusOK)
	assert.EqualValues(t, 2005, monthlyLimitOn(peer))

	q.Clock.Advance(time.Second)
	var reading sync.WaitGroup
	for _, instance := range []*apptest.Instance{q, peer} {
		assert.EqualValues(t, 15, monthlyLimitOn(instance))
		reading.Go(func() { assert.Contains(t, instance.API("GET /accounts?plan=free", "").Body, `"name":"acme"`) })
	}
	reading.Wait()
	account := acmeOn(peer)
	assert.Nil(t, account.NextPlan)
	assert.Equal(t, []model.Override{{Rule: "monthly", Extra: new(int64(5))}}, account.Overrides)
	assert.Equal(t, []model.PlanChange{{From: "pro", To: "Free", Scheduled: true}}, planChangesOn(q))

	march, april := billingOf(q, "2026-03")[0], billingOf(q, "2026-04")[0]
	assert.Equal(t, []model.PlanSpan{{Plan: "pro", From: march.Start, To: testenv.Time(end)}}, march.Plans)
	assert.Equal(t, []model.PlanSpan{{Plan: "Free", From: testenv.Time(end), To: april.End}}, april.Plans)
}

func TestAMoveNeedsNoPostgresAndIsStoredAtItsInstant(t *testing.T) {
	received := make(chan struct{}, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received <- struct{}{} }))
	t.Cleanup(receiver.Close)
	q, _ := startOnPro(t, "next_plan: {plan: free, at: 2026-03-20}", func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
	q.API("POST /webhooks", `{"name": "desk", "url": "`+receiver.URL+`"}`).Expect(http.StatusCreated)
	testenv.Execute(t, q.Config.DatabaseURL,
		"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'full' USING ERRCODE = 'disk_full'; END $$",
		"CREATE TRIGGER fail BEFORE UPDATE ON installation EXECUTE FUNCTION fail()")

	q.Clock.Set("2026-03-25T08:00:00Z")
	moved := testenv.Time("2026-03-20T00:00:00Z")
	spans := []model.PlanSpan{
		{Plan: "pro", From: testenv.Time("2026-03-01T00:00:00Z"), To: moved},
		{Plan: "Free", From: moved, To: testenv.Time("2026-04-01T00:00:00Z")},
	}
	assert.EqualValues(t, 10, monthlyLimitOn(q))
	assert.Equal(t, spans, billingOf(q, "current")[0].Plans, "before the move is stored")

	testenv.Execute(t, q.Config.DatabaseURL, "DROP TRIGGER fail ON installation")
	apptest.Eventually(t, "the job has stored the move, and its event has arrived", func() bool { return len(received) > 0 })
	entry := latestAuditEntry(q)
	assert.Equal(t, moved, entry.At)
	assert.Equal(t, "the schedule changed the plan of the account", entry.Actor+" "+entry.Summary)
	assert.Equal(t, spans, billingOf(q, "current")[0].Plans)
}

func TestMovesAtSeveralInstantsAreAllStored(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, movingPlans+`accounts:
  - {name: a, plan: pro, next_plan: {plan: free, at: 2026-03-12}}
  - {name: b, plan: pro, next_plan: {plan: free, at: 2026-03-11}}
  - {name: c, plan: pro, next_plan: {plan: max, at: 2026-03-12}}
  - {name: d, plan: pro, next_plan: {plan: max, at: 2026-03-14}}`)
	q.Clock.Set("2026-03-13T00:00:00Z")
	assert.Len(t, planChangesOn(q), 3)
	q.Clock.Set("2026-03-14T00:00:00Z")
	assert.Len(t, planChangesOn(q), 4)
}

func TestApplyingAFileAgainNeverUndoesItsMove(t *testing.T) {
	for _, at := range []string{"2026-03-24", "period_end"} {
		t.Run(at, func(t *testing.T) {
			q, file := startOnPro(t, "next_plan: {plan: free, at: "+at+"}, overrides: [{rule: monthly, limit: 50}, {rule: daily, extra: 1}]")
			for _, now := range []string{"2026-03-15T00:00:00Z", "2026-04-01T00:00:00Z", "2026-06-02T00:00:00Z"} {
				q.Clock.Set(now)
				assert.Empty(t, changesOf(q.Apply(file)), now)
			}
			assert.Equal(t, "Free", acmeOn(q).Plan)
			assert.Len(t, planChangesOn(q), 1)

			again := patchAcme(q, `{"plan": "pro", "next_plan": {"plan": "free", "at": "period_end"}}`)
			assert.Equal(t, "pro Free at 2026-07-01T00:00:00Z", again.Plan+" "+again.NextPlan.String(), "the API can grant another period")
		})
	}
}

func TestAFileWithAnEndedTrialKeepsLaterOverrides(t *testing.T) {
	q, file := startOnPro(t, "next_plan: {plan: free, at: 2026-01-01}")
	assert.Equal(t, "Free", acmeOn(q).Plan)
	q.API("POST /accounts/acme/overrides", `{"rule": "monthly", "limit": 77}`).Expect(http.StatusOK)
	assert.Empty(t, changesOf(q.Apply(file)))
	assert.Empty(t, planChangesOn(q))
}

func TestPeriodEndFollowsTheRunningPeriodAfterANewAnchor(t *testing.T) {
	q, _ := startOnPro(t, "")
	q.Check(`{"account": "acme"}`).Expect(http.StatusOK)
	patchAcme(q, `{"billing_anchor": "2026-01-15"}`)
	assert.EqualValues(t, "2026-04-01T00:00:00Z", patchAcme(q, `{"next_plan": {"plan": "free", "at": "period_end"}}`).NextPlan.At)
}

func TestWhatBecomesOfAPendingMove(t *testing.T) {
	q, _ := startOnPro(t, "")
	const schedule = `{"next_plan": {"plan": "free", "at": "2026-05-01"}}`
	patchAcme(q, schedule)
	assert.Equal(t, "scheduled a change of plan for the account", latestAuditEntry(q).Summary)
	assert.NotNil(t, patchAcme(q, `{"plan": "PRO", "display_name": "Acme"}`).NextPlan, "the same plan keeps it")
	assert.Nil(t, patchAcme(q, `{"next_plan": null}`).NextPlan)
	assert.Equal(t, "cancelled the scheduled change of plan for the account", latestAuditEntry(q).Summary)

	patchAcme(q, schedule)
	assert.Nil(t, patchAcme(q, `{"plan": "max"}`).NextPlan, "another plan cancels it")

	patchAcme(q, schedule)
	past := patchAcme(q, `{"next_plan": {"plan": "pro", "at": "2026-03-09"}}`)
	assert.Equal(t, "pro", past.Plan+past.NextPlan.String(), "a past time moves the account now")
	assert.Equal(t, q.Clock.Now(), latestAuditEntry(q).At)

	q.Clock.Set("2026-05-01T00:00:00Z")
	assert.EqualValues(t, 1000, monthlyLimitOn(q))
	assert.Equal(t, []model.PlanChange{{From: "max", To: "pro"}, {From: "pro", To: "max"}}, planChangesOn(q))
}

func TestBadNextPlansChangeNothing(t *testing.T) {
	q, _ := startOnPro(t, "next_plan: {plan: free, at: period_end}")
	before := q.API("GET /config", "").Body
	for next, want := range map[string]string{
		`{"plan": "gone", "at": "period_end"}`: `next_plan.plan: there is no plan named "gone"`,
		`{"plan": "pro", "at": "period_end"}`:  "next_plan.plan: is the plan that the account is on",
		`{"plan": "max", "at": "soon"}`:        "2026-01-31T14:30:00Z, or period_end",
		`{"plan": "max", "at": ""}`:            "next_plan.at: is required",
		`{"plan": "max"}`:                      "next_plan",
	} {
		assert.Contains(t, q.API("PATCH /accounts/acme", `{"next_plan": `+next+`}`).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}
	const inUse = "while it is the next_plan of an account (acme); change or cancel"
	assert.Contains(t, q.API("DELETE /plans/free", "").Expect(http.StatusConflict).Detail(), inUse)
	assert.Contains(t, q.API("POST /config/apply?prune=true", "plans: [{name: pro}]").Expect(http.StatusConflict).Detail(), inUse)
	require.Equal(t, before, q.API("GET /config", "").Body)

	q.Clock.Set("2026-04-01T00:00:00Z")
	q.API("DELETE /plans/pro", "").Expect(http.StatusNoContent)
}
