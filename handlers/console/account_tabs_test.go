package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

var accountTabs = []string{"", "/limits", "/keys", "/billing", "/activity", "/settings"}

func TestEveryTabHasTheSameSummaryAndKeepsTheRange(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - name: pro
    rules: [{name: hour, limit: 9, window: 1h}, {name: daily, limit: 100, window: day}, {name: monthly, included: 5, limit: 10, window: month}]
accounts: [{name: acme, plan: pro, time_zone: Asia/Tokyo, keys: [{name: main, secret: the-main-key-of-acme}]}]`)
	q.Passes(9, byKey)
	viewer := q.SignIn("viewer")
	for _, tab := range accountTabs {
		page := viewer.Get(acmePage + tab + "?range=7d&tz=UTC&metric=refused").Expect(http.StatusOK)
		assert.Regexp(t, `Quota now: monthly 90% used Near limit 9 of 10 used, 5 included · 1 left .* On track to .*`+
			`Overage this billing period 4 on monthly Billing period 21 days left Mar 1 – Mar 31, 2026 \(Asia/Tokyo\)`, page.Text(), tab)
		assert.Equal(t, acmePage+tab+"?range=7d&tz=UTC", page.Find("#account-tabs [aria-current]").AttrOr("href", ""))
		assert.Zero(t, page.Find(".top-up, .reset, #edit, #manage, #new-key, #new-override").Length(), "a viewer is offered no change")
	}
}

func TestTheSummaryFollowsABalance(t *testing.T) {
	q, admin, submit := startSelling(t)
	submit("/new-credit", "amount", "20").Expect(http.StatusSeeOther)
	q.Passes(10, `{"account": "acme", "labels": {"model": "small"}}`)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	q.Clock.Advance(48 * time.Hour)
	text := admin.Get(acmePage + "/settings").Text()
	assert.Contains(t, text, "Quota now: models for model small 100% used Blocked Top up $10 of $10 used")
	assert.Contains(t, text, "Balance now $10 On track to last about 2 days Add credit Spent this billing period $10")
}

func TestFormsReturnToTheTabThatOpenedThem(t *testing.T) {
	_, admin, _ := startSelling(t)
	for _, c := range []struct {
		tab, link string
		fields    []string
	}{
		{"/activity?range=7d", "#edit", []string{"display_name", "Acme"}},
		{"/keys?range=7d", "#new-credit", []string{"amount", "5"}},
		{"/billing", "#summary .top-up", nil},
		{"/limits?open=models", "#new-override", []string{"amount", "5"}},
		{"/keys/main?range=30d", "#rule-tokens .reset", nil},
		{"/settings?tz=UTC", "#suspend", nil},
	} {
		form := admin.Get(admin.Get(acmePage+c.tab).Find(c.link).AttrOr("href", "")).Expect(http.StatusOK)
		assert.Equal(t, acmePage+c.tab, form.Find("#submit + a").AttrOr("href", ""), "Cancel")
		assert.Equal(t, acmePage+c.tab, admin.Send(form.Form("#submit", c.fields...)).Expect(http.StatusSeeOther).Header.Get("Location"))
	}

	elsewhere := admin.Get(acmePage + "/edit?next=https://example.com/").Form("#submit")
	assert.Equal(t, "/console", admin.Send(elsewhere).Header.Get("Location"))
	rename := admin.Get(acmePage+"/edit?next="+acmePage).Form("#submit", "name", "apex")
	assert.Equal(t, "/console/accounts/apex/settings", admin.Send(rename).Header.Get("Location"))
}

func TestTheActivityTabListsOnlyTheAccountsChanges(t *testing.T) {
	q := start(t)
	q.Apply("accounts: [{name: acme-labs, plan: basic}]")
	q.API("PATCH /accounts/acme", `{"suspended": true}`).Expect(http.StatusOK)
	changes := strings.Join(textsOf(q.SignIn("viewer").Get(acmePage+"/activity").Find("#changes li")), "\n")
	assert.Regexp(t, `(?s)suspended the account acme.*acme/main`, changes)
	assert.NotContains(t, changes, "acme-labs")
}
