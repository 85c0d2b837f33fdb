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

func TestTheDemoHasItsHistoryOnce(t *testing.T) {
	q := apptest.Start(t, "", func(i *apptest.Instance) { i.Config.Demo = true })
	lastMonth := func() report.History {
		return apptest.Decode[report.History](q.API("GET /accounts/sample-airline/usage?from=2026-02-09&to=2026-03-10", ""))
	}
	before := lastMonth()
	require.Len(t, before.Series, 29)
	for _, day := range before.Series {
		assert.Greater(t, day.Allowed, int64(500_000), day.Start)
	}

	assert.Regexp(t, "request.created.*key.refusals_high.*quota.threshold_crossed", q.API("GET /events", "").Body)
	shadowed := apptest.Decode[report.PlanShadows](q.API("GET /plans/business/shadow-refusals", "")).Rules[0]
	assert.EqualValues(t, 2, shadowed.AccountCount)

	q.Clock.Advance(time.Minute)
	restarted := q.Peer()
	assert.Equal(t, before, lastMonth())
	operator := restarted.Visitor().Enter(apptest.LinkIn(restarted.Out.String()))
	assert.Contains(t, operator.Get("/console").Expect(http.StatusOK).Text(), "Demo data")
	assert.Contains(t, operator.Get("/console/accounts/sample-insurer/billing").Text(), "not exact, because the demo's history was generated")
	newKey := restarted.Customer("sample-airline").Post("/portal/new-key", "name", "trial").Expect(http.StatusOK)
	assert.Contains(t, newKey.Find("#command").Text(), "/check", "the demo has no other API to call")

	q.Stop()
	restarted.Stop()
	withoutTraffic := q.Peer(func(i *apptest.Instance) { i.Config.Demo = false })
	assertTheDemosMoneyAddsUp(t, withoutTraffic)
	assertTheDemoPaysWhenLow(t, withoutTraffic)
}

func TestTheDemoTellsItsStoryOnAnyDate(t *testing.T) {
	for _, now := range []string{"2026-03-01T00:10:00Z", "2026-08-31T23:50:00Z"} {
		t.Run(now, func(t *testing.T) {
			q := apptest.Start(t, "", func(i *apptest.Instance) {
				i.Clock.Set(now)
				i.Config.Demo = true
			})
			q.Stop()
			withoutTraffic := q.Peer(func(i *apptest.Instance) { i.Config.Demo = false })
			assertTheDemoHasOneSpike(t, withoutTraffic)
			assertTheDemosQuotasMatchItsBills(t, withoutTraffic)
		})
	}
}

func assertTheDemoHasOneSpike(t *testing.T, q *apptest.Instance) {
	t.Helper()
	type usage struct {
		Allowed, Refused int64
		Groups           []struct {
			Name    string
			Refused int64
		}
	}
	hourAgo := func(hours time.Duration) string {
		return q.Clock.Now().Truncate(time.Hour).Add(-hours * time.Hour).Format(time.RFC3339)
	}
	usageIn := func(path string, from, to time.Duration, query string) usage {
		return apptest.Decode[usage](q.API("GET "+path+"/usage?from="+hourAgo(from)+"&to="+hourAgo(to)+query, "").Expect(http.StatusOK))
	}
	before, spike := usageIn("", 28, 4, ""), usageIn("", 4, 3, "")
	assert.InDelta(t, 0.002, float64(before.Refused)/float64(before.Allowed), 0.0015)
	assert.Greater(t, spike.Refused, 3*before.Refused)

	sensors := usageIn("/accounts/sample-farms/keys/sensors", 4, 3, "&rule=minute&by=endpoint")
	require.Len(t, sensors.Groups, 1)
	assert.Equal(t, "POST /observations", sensors.Groups[0].Name)
	assert.InEpsilon(t, spike.Refused, sensors.Refused, 0.05)
	assert.EqualValues(t, 120*60, usageIn("/accounts/sample-farms/keys/sensors", 4, 3, "").Allowed)
	assert.NotEmpty(t, usageIn("", 4, 3, "&by=address").Groups)
	assert.NotEmpty(t, usageIn("", 4, 3, "&by=user").Groups)
}

func assertTheDemosQuotasMatchItsBills(t *testing.T, q *apptest.Instance) {
	t.Helper()
	for _, period := range []string{"previous", "current"} {
		for _, line := range apptest.Decode[report.List[model.BillingLine]](q.API("GET /billing?period="+period, "")).Items {
			quota, name := line.Quotas[0], line.Account+" "+period
			if quota.IsMoney {
				assert.Equal(t, *line.Spend, quota.Used, name)
				continue
			}
			assert.Equal(t, line.Cost, quota.Used, name)
			assert.Less(t, quota.Used, quota.Limit, name)
			if period == "current" {
				elapsed := float64(q.Clock.Now().Sub(line.Start)) / float64(line.End.Sub(line.Start))
				assert.Equal(t, line.Account == "sample-farms", float64(quota.Used) > elapsed*float64(quota.Limit), "whether %s runs out", name)
			}
		}
	}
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
	all, balance := usageOf("sample-studio", "from=2026-01-01&by=label:model"), demoBalance(q)
	assert.Equal(t, all.Units["spend"], balance.Spent)
	assert.InDelta(t, 180_000_000, balance.Balance, 2_000_000)
	assert.Less(t, balance.Balance, balance.Low)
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
	first := lineOf("sample-studio", "2025-12")
	assert.Equal(t, balance.Spent, current.Drawn+previous.Drawn+first.Drawn)
	assert.Equal(t, balance.Balance, current.Balance)
	assert.Equal(t, first.Balance+previous.Credited-*previous.Spend, previous.Balance)
	invoiced := lineOf("sample-insurer", "current")
	assert.Equal(t, *invoiced.Spend-300_000_000, *invoiced.Quotas[0].Overage)
	assert.Equal(t, model.PartlyMetered, invoiced.InexactReason)
	closed := lineOf("sample-insurer", "previous")
	assert.Equal(t, *closed.Spend-300_000_000, *closed.Quotas[0].Overage)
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
