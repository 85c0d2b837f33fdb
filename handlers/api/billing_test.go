package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

func billingOf(q *apptest.Instance, period string) []model.BillingLine {
	return apptest.Decode[report.Billing](q.API("GET /billing?period="+period, "").Expect(http.StatusOK)).Lines
}

// spender makes checks for acme, and records acme's counter in each billing period.
type spender struct {
	*apptest.Instance
	counters map[time.Time]int64 // by the period's end
	allowed  map[time.Time]int64
}

func (s *spender) counter() (used int64, end time.Time) {
	answer := s.Check(`{"account": "acme", "peek": true}`).Answer()
	return answer.Rules[0].Used, s.Clock.Now().Add(time.Duration(answer.ResetAfter) * time.Millisecond)
}

func (s *spender) spend(cost int, reserve bool) wire.Answer {
	answer := s.Check(fmt.Sprintf(`{"account": "acme", "cost": %d, "reserve": %t}`, cost, reserve)).Expect(http.StatusOK).Answer()
	used, end := s.counter()
	s.counters[end] = used
	s.allowed[end]++
	return answer
}

func (s *spender) settle(reserved wire.Answer, cost int) {
	body := fmt.Sprintf(`{"reservation": %q, "cost": %d}`, reserved.Reservation, cost)
	s.Do("POST /check/settle", body, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	used, end := s.counter()
	s.counters[end] = used
}

// spendThroughPeriod spends until the period's last second, and leaves the clock at the
// start of the next period.
func (s *spender) spendThroughPeriod() {
	s.settle(s.spend(50, true), 20)
	s.Check(`{"account": "acme", "cost": 1001}`).Expect(http.StatusTooManyRequests)
	_, end := s.counter()
	s.Clock.Advance(end.Sub(s.Clock.Now()) - time.Second)
	s.spend(len(s.counters), false)
	reserved := s.spend(7, true)
	s.Clock.Advance(time.Second)
	s.settle(reserved, 10) // the excess falls in the new period
	s.spend(100, false)
}

func TestTheBilledCostEqualsTheQuotasCounterInEveryPeriod(t *testing.T) {
	for name, c := range map[string]struct{ account, change, firstEnd string }{
		"UTC":                          {firstEnd: "2026-02-01T00:00:00Z"},
		"the 31st":                     {account: "time_zone: Europe/Berlin, billing_anchor: 2025-12-31", firstEnd: "2026-01-30T23:00:00Z"},
		"an hour that DST skips":       {account: `time_zone: America/New_York, billing_anchor: "2025-12-08 02:30"`, firstEnd: "2026-02-08T07:30:00Z"},
		"an hour that DST repeats":     {account: `time_zone: Australia/Sydney, billing_anchor: "2025-12-05 02:30"`, firstEnd: "2026-02-04T15:30:00Z"},
		"in the middle of a minute":    {account: `time_zone: Asia/Kathmandu, billing_anchor: "2025-12-30 09:10:42"`, firstEnd: "2026-01-30T03:25:42Z"},
		"the far side of the dateline": {account: "time_zone: Pacific/Kiritimati", firstEnd: "2026-01-31T10:00:00Z"},
		"an earlier anchor":            {account: "billing_anchor: 2025-12-25", change: `{"billing_anchor": "2026-01-10"}`, firstEnd: "2026-01-25T00:00:00Z"},
		"a later anchor":               {change: `{"billing_anchor": "2026-01-17T08:15:30Z"}`, firstEnd: "2026-02-01T00:00:00Z"},
		"a zone further west":          {account: "time_zone: Asia/Tokyo", change: `{"time_zone": "America/Los_Angeles"}`, firstEnd: "2026-01-31T15:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, "")
			q.Clock.Set("2026-01-20T12:00:00Z")
			q.Apply(`
plans: [{name: basic, rules: [{name: monthly, limit: 1000, window: month}]}]
accounts: [{name: acme, plan: basic, ` + c.account + `}]`)
			s := &spender{Instance: q, counters: map[time.Time]int64{}, allowed: map[time.Time]int64{}}
			reserved := s.spend(30, true)
			if c.change != "" {
				q.API("PATCH /accounts/acme", c.change).Expect(http.StatusOK)
			}
			s.settle(reserved, 3)
			for range 4 {
				s.spendThroughPeriod()
			}

			var lines []model.BillingLine
			for _, month := range []string{"2025-11", "2025-12", "2026-01", "2026-02", "2026-03", "2026-04", "2026-05", "2026-06"} {
				lines = append(lines, billingOf(q, month)...)
			}
			require.Len(t, lines, 5)
			assert.Equal(t, testenv.Time(c.firstEnd), lines[0].End)
			for i, line := range lines {
				assert.Equal(t, s.counters[line.End], line.Cost, line.Period)
				assert.Equal(t, s.allowed[line.End], line.Allowed, line.Period)
				assert.Equal(t, []model.QuotaTotal{{Rule: "monthly", Per: "account", Limit: 1000, Used: line.Cost}}, line.Quotas, line.Period)
				if i > 0 {
					assert.Equal(t, lines[i-1].End, line.Start)
				}
			}
			assert.Equal(t, lines[3:], append(billingOf(q, "previous"), billingOf(q, "")...))
		})
	}
}

func TestTheExportHasEachMonthlyQuotaAsItWasInThePeriod(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: basic
    rules:
      - {name: Monthly, limit: 100, window: month}
      - {name: tokens, limit: 5000, window: month, per: key, counts: tokens}
      - {name: daily, limit: 100, window: day}
      - {name: users, limit: 100, window: month, per: user}
      - {name: tried, limit: 50, window: month, mode: shadow}
  - {name: none}
accounts:
  - name: acme
    display_name: '=SUM(A1), "Inc"'
    plan: basic
    keys: [{name: main, secret: the-main-key-of-acme, budget: 90}, {name: spare, secret: the-spare-key-of-acme}]
  - {name: idle, plan: basic, billing_anchor: 2026-01-05}
  - {name: leaver, plan: basic}`)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 20}`).Expect(http.StatusOK)
	q.Passes(2, `{"key": "the-main-key-of-acme", "cost": 5, "units": {"tokens": 300}}`)
	q.Passes(1, `{"key": "the-spare-key-of-acme", "units": {"tokens": 40}}`)
	q.Passes(1, `{"account": "leaver"}`)

	q.Clock.Set("2026-04-10T12:00:00Z")
	q.Apply("accounts: [{name: leaver, plan: none}, {name: newcomer, plan: none}]")
	q.Passes(1, `{"account": "acme"}`)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 7}`).Expect(http.StatusOK)
	q.API("POST /accounts/idle/top-ups", `{"rule": "monthly", "amount": 7}`).Expect(http.StatusOK)

	march := q.API("GET /billing?period=2026-03&format=csv", "").Expect(http.StatusOK)
	assert.Equal(t, "attachment; filename=billing-2026-03.csv", march.Header.Get("Content-Disposition"))
	assert.Equal(t, `account,display_name,plan,time_zone,start,end,allowed,refused,cost,monthly_limit,monthly_used,tokens_limit,tokens_used,`+
		`exact,inexact_reason,unconfirmed,uncertain,uncertain_refusals,final,plans,external_id,units.tokens
acme,"'=SUM(A1), ""Inc""",basic,UTC,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,3,0,11,120,11,5000,640,true,,0,0,0,true,basic 2026-03-01T00:00:00Z/2026-04-01T00:00:00Z,,640
idle,,basic,UTC,2026-03-05T00:00:00Z,2026-04-05T00:00:00Z,0,0,0,100,0,5000,0,true,,0,0,0,true,basic 2026-03-05T00:00:00Z/2026-04-05T00:00:00Z,,
leaver,,basic,UTC,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,1,0,1,100,1,5000,0,true,,0,0,0,true,basic 2026-03-01T00:00:00Z/2026-04-01T00:00:00Z,,
`, march.Body)
	assert.Equal(t, "\uFEFF"+march.Body, q.SignIn("viewer").Get("/console/billing/export?period=previous&format=csv").Body)

	april := billingOf(q, "current")
	require.Len(t, april, 4)
	assert.Equal(t, []model.QuotaTotal{{Rule: "Monthly", Per: "account", Limit: 107, Used: 1}, {Rule: "tokens", Per: "key", Limit: 5000}}, april[0].Quotas)
	assert.Equal(t, []model.QuotaTotal{}, april[2].Quotas)

	q.API("POST /plans/basic/rules/tried/enforce", "").Expect(http.StatusOK)
	assert.Contains(t, billingOf(q, "current")[0].Quotas, model.QuotaTotal{Rule: "tried", Per: "account", Limit: 50, Used: 1})
	assert.Len(t, billingOf(q, "2026-03")[0].Quotas, 2, "it was in shadow then")
}

func TestAPeriodStaysInItsMonthWhenTheZoneChanges(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: basic}]\naccounts: [{name: acme, plan: basic, time_zone: Asia/Tokyo}]")
	q.Passes(2, `{"account": "acme"}`)
	march := billingOf(q, "2026-03")
	require.Len(t, march, 1)
	q.API("PATCH /accounts/acme", `{"time_zone": "UTC"}`).Expect(http.StatusOK)
	assert.Equal(t, march, billingOf(q, "2026-03"))
	assert.Empty(t, billingOf(q, "2026-02"))
}

func TestAPeriodIsReadAsPeopleWriteItOrRefusedByName(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: basic}]\naccounts: [{name: acme, plan: basic}]")
	march := q.API("GET /billing?period=2026-03", "").Expect(http.StatusOK).Body
	for _, query := range []string{"period=2026-3", "period=03/2026", "period=MARCH+2026", "period=+mar+2026&format=JSON"} {
		assert.Equal(t, march, q.API("GET /billing?"+query, "").Body, query)
	}
	for query, field := range map[string]string{"period=2026-13": "period", "period=03/26": "period", "period=2026-03-15": "period", "format=xlsx": "format"} {
		assert.Regexp(t, "^"+field+": must be", q.API("GET /billing?"+query, "").Expect(http.StatusUnprocessableEntity).Detail())
	}
	assert.JSONEq(t, `{"period": "9999-12", "items": []}`, q.API("GET /billing?period=9999-12", "").Body)
}
