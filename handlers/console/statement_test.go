package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/web/ui"
)

// startBilling has usage in March and April, and stops on 2 April.
func startBilling(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: free
  - name: llm
    prepaid: true
    prices: [{each: $0.50, per_million: {tokens: $3}}]
    rules: [{name: each, limit: 4, window: month, per: key}, {name: tokens, counts: tokens, window: month, included: 1000}]
accounts:
  - {name: acme, plan: llm, time_zone: Asia/Tokyo, keys: [{name: main, secret: the-main-key-of-acme}]}
  - {name: globex, plan: free, billing_anchor: "2026-01-05"}`)
	use := func(credit string, times int) {
		q.API("POST /accounts/acme/credits", `{"id": "`+q.Clock.Now().Format("Jan")+`", "amount": "`+credit+`"}`).Expect(http.StatusCreated)
		q.Passes(times, `{"key": "the-main-key-of-acme", "units": {"tokens": 411}}`)
		q.Passes(times, `{"account": "globex", "cost": 3}`)
	}
	use("$20", 5)
	q.Clock.Set("2026-04-02T12:00:00Z")
	use("$5", 1)
	q.Apply("accounts: [{name: initech, plan: free}]")
	return q
}

func TestThePagesOfTheBillEqualTheAPI(t *testing.T) {
	q := startBilling(t)
	viewer := q.SignIn("viewer")
	for _, period := range []string{"current", "previous", "2026-03", "2026-04"} {
		page := viewer.Get("/console/billing?period=" + period).Expect(http.StatusOK)
		rows := page.Find("#results tbody tr:has(.badge)")
		lines := apptest.Decode[report.Billing](q.API("GET /billing?period="+period, "")).Lines
		require.NotEmpty(t, lines)
		require.Equal(t, len(lines), rows.Length(), period)
		for i, line := range lines {
			row := cellsOf(page, "#results tbody tr:has(.badge)")[i]
			statement := viewer.Get(rows.Eq(i).Find("a").AttrOr("href", "")).Expect(http.StatusOK)
			want := map[string]string{"plan": line.Plan, "allowed": ui.Number(line.Allowed), "refused": ui.Number(line.Refused)}
			assert.Regexp(t, fmt.Sprintf(`^%s ?\w+ \d+ – .* \| %s \| %d \| `, line.Account, line.Plan, line.Allowed), row)
			if line.Cost != line.Allowed {
				want["cost"] = ui.Number(line.Cost)
				assert.Contains(t, row, fmt.Sprintf("| %d | %d |", line.Allowed, line.Cost))
			}
			if money := line.Currency.Format; line.Spend != nil {
				want["spend"], want["credited"], want["drawn"], want["balance"] = money(*line.Spend), money(line.Credited), money(-line.Drawn), money(line.Balance)
				want["unit-tokens"] = ui.Number(line.Units["tokens"])
				assert.Contains(t, row, fmt.Sprintf("| %d on tokens | %s | %s |", *line.Quotas[1].Overage, ui.Money(line.Currency, *line.Spend), ui.Money(line.Currency, line.Balance)))
			}
			for id, figure := range want {
				assert.Equal(t, figure, statement.Find("#statement-"+id).Text(), "%s of %s in %s", id, line.Account, period)
			}
			for _, quota := range line.Quotas {
				figures := []string{ui.Number(quota.Used), ui.Number(quota.Limit)}
				if quota.Limit == model.NoCap {
					figures = []string{ui.Number(quota.Used), ui.Number(*quota.Included), "No cap", ui.Number(*quota.Overage)}
				}
				assert.Equal(t, figures, textsOf(statement.Find("#quota-"+quota.Rule+" dd")))
			}
			assert.Equal(t, !line.Exact, strings.Contains(row, "Not exact"))
		}
	}
	assert.Contains(t, viewer.Get("/console/billing?period=previous").Text(), "initech The account has no such period.")
	viewer.Get("/console/billing?period=soon").Expect(http.StatusUnprocessableEntity)
}

func TestAStatementSaysWhetherItCanChange(t *testing.T) {
	q := startBilling(t)
	viewer := q.SignIn("viewer")
	current := viewer.Get(acmePage + "/billing")
	assert.Contains(t, current.Text(), "Current billing period In progress Apr 1 – Apr 30, 2026 (Asia/Tokyo)")
	assert.Contains(t, current.Text(), "At the start $17.995068 Credits and corrections $5 Spent -$0.501233 Now $22.493835")
	assert.Contains(t, current.Text(), "each Used by all together 1 Limit per key 4")

	march := current.Find("#periods a").AttrOr("href", "")
	assert.Contains(t, viewer.Get(march).Text(), "until it becomes final on Apr 4, 2026. The figures are exact")
	q.Clock.Set("2026-04-04T00:00:00Z")
	assert.Regexp(t, `Previous billing period Final Mar 1 – Mar 31, 2026 .* This statement is final`, viewer.Get(march).Text())

	free := viewer.Get("/console/accounts/globex/billing").Text()
	assert.Contains(t, free, "The figures are not exact. The plan has no monthly quota or prices")
	assert.NotRegexp(t, `Spend|Balance|Credit|Overage`, free)
}

func TestTheBillIsPagedAndSearchedWithinItsPeriod(t *testing.T) {
	q := start(t)
	var others strings.Builder
	for n := range 50 {
		fmt.Fprintf(&others, "{name: other-%02d, plan: basic},", n)
	}
	q.Apply("accounts: [" + others.String() + "]")
	q.Clock.Set("2026-04-10T12:00:00Z")
	viewer := q.SignIn("viewer")
	first := viewer.Get("/console/billing?period=previous")
	assert.Equal(t, 50, first.Find("tbody tr").Length())
	searched := viewer.Post(first.Find("main [role=search]").AttrOr("action", ""), "search", "other-49")
	assert.Equal(t, "/console/billing?period=current&search=other-49", searched.Find("#period-current").AttrOr("href", ""))
	for _, page := range []apptest.Response{
		viewer.Get(first.Find("[rel=next]").AttrOr("href", "")),
		searched,
	} {
		assert.Equal(t, []string{"other-49", "Mar 1 – Mar 31, 2026", "Final"}, textsOf(page.Find("tbody a, tbody .aside, tbody .good")))
		assert.Equal(t, "previous", page.Form("#csv").Values.Get("period"))
	}
}
