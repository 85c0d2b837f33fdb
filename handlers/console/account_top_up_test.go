package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const topUpConfig = `
plans:
  - name: spare
  - name: llm
    prices: [{each: $1}]
    rules:
      - {name: hour, limit: 3, window: 1h}
      - {name: monthly, limit: 1000, window: month}
      - {name: capped, included: 100, limit: 500, window: month}
      - {name: tokens, counts: tokens, included: 1000, window: month}
      - {name: each, limit: 10, window: day, per: key}
      - {name: models, counts: spend, window: month, by: model, limit: $10, limits: {large: $5, banned: 0}}
accounts:
  - name: acme
    plan: llm
    time_zone: Asia/Tokyo
    overrides: [{rule: monthly, limit: 2000, expires_at: "2026-03-20T00:00:00Z"}, {rule: models, label: large, extra: $1}]
    keys: [{name: main}]`

func startToppingUp(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, topUpConfig)
	return q, q.SignIn("admin")
}

// cellsOf returns the text of each row that matches a selector, with a bar between its cells.
func cellsOf(page apptest.Response, selector string) (rows []string) {
	for _, row := range page.Find(selector).EachIter() {
		var cells []string
		for _, cell := range row.Children().EachIter() {
			cells = append(cells, strings.Join(strings.Fields(cell.Text()), " "))
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return rows
}

func TestATopUpDoesWhatItsPreviewSays(t *testing.T) {
	q, admin := startToppingUp(t)
	const endOfMonth, endOfDay = "2026-03-31T15:00:00Z", "2026-03-10T15:00:00Z"
	for _, c := range []struct {
		query, amount, end string
		want               []string
	}{
		{"rule=monthly", "1,500", endOfMonth, []string{"Limit | 2,000 | 3,500"}},
		{"rule=capped", "50", endOfMonth, []string{"Included | 100 | 150", "Limit | 500 | 550"}},
		{"rule=tokens", "1e3", endOfMonth, []string{"Included | 1,000 | 2,000"}},
		{"rule=each", "5", endOfDay, []string{"Limit per key | 10 | 15"}},
		{"rule=models&label=large", "2.50", endOfMonth, []string{"Limit | $6 | $8.50"}},
		{"rule=models", "$1", endOfMonth, []string{"Limit for banned | $0 | $0", "Limit for large | $8.50 | $9.50", "Limit by default | $10 | $11"}},
		{"rule=models&label=new", "1", endOfMonth, []string{"Limit | $11 | $12"}},
	} {
		address := acmePage + "/top-up?" + c.query + "&amount=" + url.QueryEscape(c.amount)
		preview := admin.Get(address).Expect(http.StatusOK)
		promised := cellsOf(preview, "#top-up-effect tbody tr")
		assert.Equal(t, c.want, promised, c.query)
		assert.Equal(t, c.end, preview.Find("#top-up-end time").AttrOr("datetime", ""), c.query)
		assert.Equal(t, c.query == "rule=monthly", preview.Find("#override-ends").Length() > 0, c.query)

		admin.Send(preview.Form("#submit")).Expect(http.StatusSeeOther)
		overrides := storedAcme(q).Overrides
		assert.EqualValues(t, c.end, overrides[len(overrides)-1].ExpiresAt, c.query)
		for i, row := range cellsOf(admin.Get(address), "#top-up-effect tbody tr") {
			assert.Equal(t, strings.Split(promised[i], " | ")[2], strings.Split(row, " | ")[1], c.query)
		}
	}
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"name":"monthly","limit":3500`)

	q.API("PATCH /accounts/acme", `{"next_plan": {"plan": "spare", "at": "2026-03-15"}}`).Expect(http.StatusOK)
	assert.Contains(t, admin.Get(acmePage+"/top-up?rule=capped").Text(), "It ends early unless the plan spare has this quota too")
}

func TestATopUpExplainsWhatIsWrong(t *testing.T) {
	q, admin := startToppingUp(t)
	page := admin.Get(acmePage + "/top-up?rule=monthly")
	assert.Equal(t, []string{"+100", "+250", "+500", "+1,000"}, textsOf(page.Find("[data-fill]")))
	for amount, problem := range map[string]string{"": "Is required", "0": "at least 1", "-5": "whole number", "1.500": "could be a decimal"} {
		refused := admin.Send(page.Form("#submit", "amount", amount)).Expect(http.StatusUnprocessableEntity)
		assert.Contains(t, refused.Find("#field-amount-problem").Text(), problem)
		assert.Equal(t, amount, refused.Find("#field-amount").AttrOr("value", ""))
		assert.Equal(t, []string{"Limit | 2,000 | Enter an amount"}, cellsOf(refused, "#top-up-effect tbody tr"))
	}
	for _, query := range []string{"", "rule=hour", "rule=monthly&label=large"} {
		admin.Get(acmePage + "/top-up?" + query).Expect(http.StatusUnprocessableEntity)
	}
	require.Len(t, storedAcme(q).Overrides, 2)

	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 7}`)
	stale := admin.Send(page.Form("#submit")).Expect(http.StatusPreconditionFailed)
	assert.Contains(t, stale.Find("#problems").Text(), "so nothing was added")
	assert.Equal(t, []string{"Limit | 2,007 | 2,107"}, cellsOf(stale, "#top-up-effect tbody tr"))
	admin.Send(stale.Form("#submit")).Expect(http.StatusSeeOther)
	assert.Contains(t, admin.Get(acmePage+"/limits").Text(), "0 of 2,107 used")
}

func TestTheReleasedTopUpFormStillWorks(t *testing.T) {
	_, admin := startToppingUp(t)
	sent := admin.Post(acmePage+"/top-up", "rule", "monthly", "amount", "5", "next", keyPage).Expect(http.StatusSeeOther)
	assert.Equal(t, keyPage, sent.Header.Get("Location"))
	assert.Contains(t, admin.Get(acmePage+"/limits").Text(), "0 of 2,005 used")
}

func TestATopUpSaysWhetherItIsEnough(t *testing.T) {
	q, admin := startToppingUp(t)
	const form = acmePage + "/top-up?rule=capped"
	// 9.875 of March's 31 days have passed in Tokyo, so this is on track for 627.
	q.API("PUT /accounts/acme/counters/capped", `{"used": 200}`).Expect(http.StatusOK)
	page := admin.Get(form)
	assert.Equal(t, "Used so far: 200. That leaves 400, on track to run out on Mar 30.", textOf(admin.Get(form+"&amount=100"), "#top-up-usage"))
	assert.Equal(t, "250", page.Form("#submit").Values.Get("amount"), "the smallest suggestion that lasts")
	assert.Equal(t, "Used so far: 200. That leaves 550, on track to last.", textOf(page, "#top-up-usage"))

	q.API("PUT /accounts/acme/counters/capped", `{"used": 700}`).Expect(http.StatusOK)
	assert.Equal(t, "Used so far: 700. That leaves nothing, so requests stay rate limited.", textOf(admin.Get(form+"&amount=200"), "#top-up-usage"))
	assert.Contains(t, textOf(admin.Get(form+"&amount=-5"), "#top-up-problem"), "The amount must be")
}
