package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const acmePage = "/console/accounts/acme"

func storedAcme(q *apptest.Instance) model.Account {
	return apptest.Decode[model.Account](q.API("GET /accounts/acme", "").Expect(http.StatusOK))
}

func TestCustomerDetailsAsPeopleTypeThem(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	assert.NotRegexp(t, "External ID|Email addresses|Metadata|The plan changes", admin.Get(acmePage+"/settings").Text())
	admin.Send(admin.Get(acmePage+"/edit").Form("#submit", "external_id", " cus_1 ",
		"emails", `a@example.com B@example.com; "Doe, Jo" <jo@example.com>, Al Li <al@example.com>,`,
		"metadata", "crm:4711\r\n\r\n site = https://example.com/?a=<b>\r\n")).Expect(http.StatusSeeOther)

	account := storedAcme(q)
	assert.Equal(t, "cus_1", account.ExternalID)
	assert.Equal(t, []string{"a@example.com", "b@example.com", "jo@example.com", "al@example.com"}, account.Emails)
	assert.Equal(t, model.Metadata{"crm": "4711", "site": "https://example.com/?a=<b>"}, account.Metadata)
	assert.Regexp(t, `(?s)cus_1.*jo@example.com.*site: https://example.com/\?a=<b>`, admin.Get(acmePage+"/settings").Find("#customer").Text())

	for _, c := range []struct{ field, value, want string }{
		{"external_id", "cus_1", `The account "acme" has`},
		{"emails", "a@example.com, ann", "“ann” must be an email address"},
		{"metadata", "a: 1\nb", "Line 2 has no colon"},
		{"metadata", "a: 1\na: 2", "Line 2 repeats"},
	} {
		refused := admin.Send(admin.Get("/console/new/account").Form("#submit", "name", "new", "plan", "basic", c.field, c.value))
		assert.Contains(t, refused.Find("#field-"+c.field+"-problem").Text(), c.want)
	}
}

func TestTheAccountFormKeepsDetailsThatItCannotShowPlainly(t *testing.T) {
	q := start(t)
	q.API("PATCH /accounts/acme", `{"external_id": " a ", "metadata": {"urn:x": "\"q\"", " k": "two\nlines", "e": "", "'a'": "'b'"}}`).Expect(http.StatusOK)
	before, admin := storedAcme(q), q.SignIn("admin")
	admin.Send(admin.Get(acmePage+"/edit").Form("#submit", "display_name", "Edited")).Expect(http.StatusSeeOther)
	before.DisplayName = "Edited"
	assert.Equal(t, before, storedAcme(q))
}

func TestSchedulingAndCancellingAChangeOfPlan(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: pro}]\naccounts: [{name: acme, time_zone: Asia/Tokyo}]")
	admin := q.SignIn("admin")
	schedule := func(fields ...string) apptest.Response {
		return admin.Send(admin.Get(acmePage+"/next-plan").Form("#submit", fields...))
	}
	past := schedule("next_plan.plan", "pro", "next_plan.at", "2026-03-10").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, past.Find("#field-next_plan-at-problem").Text(), "Must be in the future")

	schedule("next_plan.plan", "pro").Expect(http.StatusSeeOther)
	schedule().Expect(http.StatusSeeOther)
	pending := admin.Get(acmePage)
	assert.Contains(t, pending.Find("#next-plan").Text(), "The plan changes to pro on Apr 1, 2026 (Asia/Tokyo).")
	admin.Send(pending.Form(".cancel-next-plan")).Expect(http.StatusSeeOther)
	assert.Nil(t, storedAcme(q).NextPlan)

	schedule("next_plan.plan", "pro", "next_plan.at", "2026-03-10 21:30").Expect(http.StatusSeeOther)
	cancel, edit := admin.Get(acmePage).Form(".cancel-next-plan"), admin.Get(acmePage+"/edit").Form("#submit", "display_name", "Edited")
	q.Clock.Set("2026-03-10T12:30:00Z")
	assert.Contains(t, admin.Send(cancel).Text(), "has taken effect")
	admin.Send(edit).Expect(http.StatusSeeOther)
	assert.Equal(t, "pro", storedAcme(q).Plan, "a form that was opened before the move does not undo it")
}
