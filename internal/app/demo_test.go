package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestTheDemoHasAMonthOfHistoryOnce(t *testing.T) {
	q := apptest.Start(t, "", func(i *apptest.Instance) { i.Config.Demo = true })
	lastMonth := func() report.History {
		return apptest.Decode[report.History](q.API("GET /accounts/sample-airline/usage?from=2026-02-09&to=2026-03-10", ""))
	}
	before := lastMonth()
	require.Len(t, before.Series, 29)
	for _, day := range before.Series {
		assert.Greater(t, day.Allowed, int64(500_000), day.Start)
	}

	near := apptest.Decode[report.Overview](q.API("GET /overview", "")).NearQuota
	require.Len(t, near, 1)
	billed := apptest.Decode[report.List[model.BillingTotal]](q.API("GET /accounts/"+near[0].Account+"/billing-periods", "")).Items[0]
	assert.InEpsilon(t, billed.Cost, near[0].Used, 0.001, "the counter matches the history, but for live traffic")

	assert.Regexp(t, "request.created.*key.refusals_high.*quota.threshold_crossed", q.API("GET /events", "").Body)
	shadowed := apptest.Decode[report.PlanShadows](q.API("GET /plans/business/shadow-refusals", "")).Rules[0]
	assert.EqualValues(t, 2, shadowed.AccountCount)

	q.Clock.Advance(time.Minute)
	restarted := q.Peer()
	assert.Equal(t, before, lastMonth())
	assert.Contains(t, restarted.Visitor().Enter(apptest.LinkIn(restarted.Out.String())).Get("/console").Expect(http.StatusOK).Text(), "Demo data")

	q.Stop()
	restarted.Stop()
	withoutTraffic := q.Peer(func(i *apptest.Instance) { i.Config.Demo = false })
	assertTheDemosMoneyAddsUp(t, withoutTraffic)
	assertTheDemoPaysWhenLow(t, withoutTraffic)
}

func assertTheDemosMoneyAddsUp(t *testing.T, q *apptest.Instance) {
	t.Helper()
	type usage struct {
		Units  model.Units
		Rules  []wire.Standing
		Groups []struct{ Name string }
	}
	usageOf := func(account, query string) usage {
		return apptest.Decode[usage](q.API("GET /accounts/"+account+"/usage?to=2026-03-11&"+query, "").Expect(http.StatusOK))
	}
	monthly := func(u usage) (used int64) {
		for _, rule := range u.Rules {
			if rule.Name == "monthly" {
				used += rule.Used
			}
		}
		return used
	}
	all, balance := usageOf("sample-studio", "from=2026-02-07&by=label:model"), demoBalance(q)
	assert.Equal(t, all.Units["spend"], balance.Spent)
	assert.Greater(t, balance.Balance, balance.Low)
	assert.ElementsMatch(t, []struct{ Name string }{{"wren"}, {"heron"}, {"condor"}}, all.Groups)

	for account, monthStart := range map[string]string{"sample-studio": "2026-02-21", "sample-insurer": "2026-02-17", "sample-startup": "2026-03-05"} {
		month := usageOf(account, "from="+monthStart)
		assert.Equal(t, month.Units["spend"], monthly(month), account)
	}

	lineOf := func(account, period string) model.BillingLine {
		lines := apptest.Decode[report.List[model.BillingLine]](q.API("GET /billing?period="+period, "").Expect(http.StatusOK)).Items
		return lines[slices.IndexFunc(lines, func(line model.BillingLine) bool { return line.Account == account })]
	}
	current, previous := lineOf("sample-studio", "current"), lineOf("sample-studio", "previous")
	assert.Equal(t, balance.Spent, current.Drawn+previous.Drawn)
	assert.Equal(t, balance.Balance, current.Balance)
	assert.Equal(t, previous.Credited-*previous.Spend, previous.Balance)
	invoiced := lineOf("sample-insurer", "current")
	assert.Equal(t, *invoiced.Spend-300_000_000, *invoiced.Quotas[0].Overage)
	assert.Equal(t, model.PartlyMetered, invoiced.InexactReason)
	trial := apptest.Decode[model.Account](q.API("GET /accounts/sample-startup", ""))
	assert.Equal(t, "assistant-team at 2026-03-19T00:00:00Z", trial.NextPlan.String())
}

func assertTheDemoPaysWhenLow(t *testing.T, q *apptest.Instance) {
	t.Helper()
	emptying := fmt.Sprintf(`{"id": "emptied", "amount": %d}`, -demoBalance(q).Balance)
	q.API("POST /accounts/sample-studio/credits", emptying).Expect(http.StatusCreated)
	q.Peer(func(i *apptest.Instance) { i.Config.Demo = true })
	apptest.Eventually(t, "the next payment", func() bool { return demoBalance(q).Balance > 0 })
}

func demoBalance(q *apptest.Instance) model.Balance {
	return apptest.Decode[model.Balance](q.API("GET /accounts/sample-studio/balance", "").Expect(http.StatusOK))
}
