package portal_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func emailsOfAcme(q *apptest.Instance) []string {
	return apptest.Decode[model.Account](q.API("GET /accounts/acme", "")).Emails
}

// invite returns the path of the link that a member has sent to an address.
func invite(member *apptest.Visitor, email string) string {
	member.Post("/portal/people/invite", "email", email).Expect(http.StatusSeeOther)
	return member.At.MailedLink(email)
}

func isSignedIn(visitor *apptest.Visitor) bool {
	return visitor.Get("/portal").Status == http.StatusOK
}

func TestALinkToSignInWorksOnceForAnHour(t *testing.T) {
	q := startWithPeople(t)
	used, late := q.SignInLink(ann), q.SignInLink(ann)
	secretOfLate := late[strings.LastIndex(late, "/")+1:]
	for _, table := range []string{"links", "link_secrets", "mail"} {
		assert.NotContains(t, fmt.Sprint(testenv.Query[string](t, q.Config.DatabaseURL, "SELECT to_jsonb(r)::text FROM "+table+" r")), secretOfLate)
	}
	portalLink := q.API("POST /accounts/acme/portal-links", "").Link()
	for _, wrong := range []string{
		late + "x", "/portal/enter/" + secretOfLate, "/console/enter/" + secretOfLate, "/console/join/" + secretOfLate,
		strings.Replace(portalLink, "enter", "confirm", 1),
	} {
		q.Visitor().Post(wrong, "password", apptest.Password).Expect(http.StatusNotFound)
	}

	q.Clock.Advance(time.Hour - time.Second)
	member := q.Visitor().Enter(used)
	assert.Contains(t, member.Get("/portal").Find("header").Text(), ann)
	assert.Contains(t, q.Visitor().Post(used).Expect(http.StatusNotFound).Text(), "has been used or has expired")
	q.Clock.Advance(time.Second)
	q.Visitor().Get(late).Expect(http.StatusNotFound)
	q.Visitor().Post(late).Expect(http.StatusNotFound)

	member.Post("/portal/keys/main/revoke").Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `"actor":"customer ann@example.com"`)
	assert.NotContains(t, q.Log.String(), secretOfLate)
}

func TestALinkIsBuiltFromThePublicURL(t *testing.T) {
	q := startWithPeople(t)
	q.Stop()
	q = q.Peer(func(i *apptest.Instance) { i.Config.PublicURL = "https://limits.example.com" })
	form := q.Visitor().Get("/portal/sign-in").Form("#submit", "email", ann)
	q.Visitor().Send(form, "X-Forwarded-Host: elsewhere.example").Expect(http.StatusSeeOther)
	assert.Regexp(t, `^https://limits\.example\.com/portal/confirm/\w+$`, q.Mail.Next(ann).Link())
}

func TestSomeoneWithSeveralAccountsChoosesOneOfThem(t *testing.T) {
	q := startWithPeople(t)
	q.Apply("accounts: [{name: side, display_name: Side project, plan: basic, emails: [" + ann + "]}, {name: others, plan: basic, emails: [" + bob + "]}]")
	link, visitor := q.SignInLink(ann), q.Visitor()
	assert.Equal(t, "acmeSide project", visitor.Get(link).Find("option").Text())
	for _, account := range []string{"", "others", "unknown"} {
		assert.Contains(t, visitor.Post(link, "account", account).Expect(http.StatusUnprocessableEntity).Text(), "choose one of the accounts")
	}
	visitor.Post(link, "account", "side").Expect(http.StatusSeeOther)
	assert.Equal(t, "Side project", visitor.Get("/portal").Find("h1").Text())

	q.Visitor().Post(q.SignInLink(bob), "account", "acme").Expect(http.StatusUnprocessableEntity)
}

func TestSigningInLeadsToThePageThatWasWanted(t *testing.T) {
	q := startWithPeople(t)
	q.Apply("accounts: [{name: side, plan: basic, emails: [" + ann + "]}]")
	wanted := q.Customer("side").Get("/portal").Find("link[rel=canonical]").AttrOr("href", "")
	for account, want := range map[string]string{"side": wanted, "acme": q.Customer("acme").Get("/portal").Find("link[rel=canonical]").AttrOr("href", "")} {
		asked := q.Visitor().Post(q.Visitor().Get(wanted).Header.Get("Location"), "email", ann)
		cookie, _, _ := strings.Cut(asked.Header.Get("Set-Cookie"), ";")
		form := q.Do("GET "+q.MailedLink(ann), "", "Cookie: "+cookie).Form("#submit")
		require.Equal(t, "side", form.Values.Get("account"))
		assert.Equal(t, want, q.Visitor().Send(form.With("account", account), "Cookie: "+cookie).Header.Get("Location"))
	}
}

func TestSwitchingToTheAccountOfALink(t *testing.T) {
	q := startWithPeople(t)
	member := q.Member(ann)
	assert.NotContains(t, member.Get("/portal").Text(), "Switch account")
	q.Apply("accounts: [{name: side, plan: basic, emails: [" + ann + "]}, {name: others, plan: basic, emails: [" + bob + "]}]")
	assert.Contains(t, member.Get("/portal").Text(), "acme Switch account")
	switchTo := func(account string) (wanted string, _ apptest.Response) {
		wanted = q.Customer(account).Get("/portal/keys").Find("link[rel=canonical]").AttrOr("href", "")
		return wanted, member.Get(member.Get(wanted).Expect(http.StatusForbidden).Find(`a:contains("Switch")`).AttrOr("href", ""))
	}

	_, page := switchTo("others")
	assert.Contains(t, page.Text(), "is not for an account of "+ann)
	member.Send(page.Form("#submit", "account", "others")).Expect(http.StatusUnprocessableEntity)

	q.Clock.Advance(11 * time.Hour)
	wanted, page := switchTo("side")
	assert.Equal(t, wanted, member.Send(page.Form("#submit")).Header.Get("Location"))
	member.Get(wanted).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	assert.False(t, isSignedIn(member), "switching does not prolong a session")
}

func TestRemovingAnAddressEndsItsLinksAndSessions(t *testing.T) {
	q := startWithPeople(t)
	q.Apply("accounts: [{name: acme, emails: [" + ann + ", " + bob + "]}]")
	removed, kept, link := q.Member(ann), q.Member(bob), q.SignInLink(ann)
	invitedByRemoved, invitedByKept := invite(removed, "cy@example.com"), invite(kept, "di@example.com")

	q.API("PATCH /accounts/acme", `{"emails": ["`+bob+`"]}`).Expect(http.StatusOK)
	assert.False(t, isSignedIn(removed))
	q.Visitor().Post(link).Expect(http.StatusNotFound)
	q.Apply("accounts: [{name: side, plan: basic, emails: [" + ann + "]}]")
	q.Visitor().Post(link, "account", "acme").Expect(http.StatusUnprocessableEntity)
	q.API("PATCH /accounts/acme", `{"emails": ["`+ann+`", "`+bob+`"]}`).Expect(http.StatusOK)
	assert.False(t, isSignedIn(removed))
	q.Visitor().Post(invitedByRemoved).Expect(http.StatusNotFound)
	assert.True(t, isSignedIn(kept))
	q.Visitor().Get(invitedByKept).Expect(http.StatusOK)

	q.API("PATCH /accounts/acme", `{"emails": null}`).Expect(http.StatusOK)
	assert.False(t, isSignedIn(kept))
	q.Visitor().Get(invitedByKept).Expect(http.StatusNotFound)
}

func TestInvitingAndRemovingAColleague(t *testing.T) {
	q := startWithPeople(t)
	member := q.Member(ann)
	replaced, link := invite(member, bob), invite(member, bob)
	q.Visitor().Get(replaced).Expect(http.StatusNotFound)
	assert.Contains(t, q.Visitor().Get(link).Text(), "ann@example.com has invited bob@example.com to the account acme.")
	assert.Equal(t, []string{ann}, emailsOfAcme(q), "an invitation gives nothing until it is accepted")
	assert.Contains(t, member.Get("/portal/people").Text(), "bob@example.com Invited")

	colleague := q.Visitor().Enter(link)
	assert.Equal(t, []string{ann, bob}, emailsOfAcme(q))
	assert.Contains(t, colleague.Post("/portal/people/invite", "email", "Ann <ANN@example.com>").Text(), "is in this account already")
	assert.Contains(t, colleague.Post("/portal/people/remove?email="+bob).Expect(http.StatusConflict).Text(), "cannot remove yourself")

	withdrawn := invite(member, "cy@example.com")
	colleague.Post("/portal/people/remove?email=cy@example.com").Expect(http.StatusSeeOther)
	q.Visitor().Post(withdrawn).Expect(http.StatusNotFound)

	member.Post("/portal/people/remove?email=" + bob).Expect(http.StatusSeeOther)
	assert.False(t, isSignedIn(colleague))
	assert.Equal(t, []string{ann}, emailsOfAcme(q))

	expired := invite(member, "di@example.com")
	q.Clock.Advance(72 * time.Hour)
	q.Visitor().Post(expired).Expect(http.StatusNotFound)
}

func TestOnlyAMemberOfAnActiveAccountWithRoomInvites(t *testing.T) {
	q := startWithPeople(t)
	for _, other := range []*apptest.Visitor{q.Customer("acme"), q.KeyHolder(secret)} {
		assert.NotContains(t, other.Get("/portal").Body, "/portal/people")
		other.Post("/portal/people/invite", "email", bob).Expect(http.StatusForbidden)
		other.Post("/portal/people/remove?email=" + ann).Expect(http.StatusForbidden)
	}
	member := q.Member(ann)
	for i := range model.MaxEmails - 1 {
		member.Post("/portal/people/invite", "email", fmt.Sprint(i, "@example.com")).Expect(http.StatusSeeOther)
	}
	assert.Contains(t, member.Post("/portal/people/invite", "email", bob).Text(), "An account can have 20 people")
	q.API("PATCH /accounts/acme", `{"suspended": true}`).Expect(http.StatusOK)
	assert.Contains(t, member.Post("/portal/people/invite", "email", "0@example.com").Expect(http.StatusForbidden).Text(), "suspended")
}

func TestAnAccountSendsFortyInvitationsADay(t *testing.T) {
	q := startWithPeople(t)
	member := q.Member(ann)
	inviteFrom := func(n int) apptest.Response {
		form := apptest.Form{Action: "/portal/people/invite", Values: url.Values{"email": {fmt.Sprint(n%10, "@example.com")}}}
		return member.Send(form, fmt.Sprint("X-Forwarded-For: 198.51.100.", n))
	}
	for n := range 40 {
		inviteFrom(n).Expect(http.StatusSeeOther)
	}
	inviteFrom(40).Expect(http.StatusTooManyRequests)
	q.Apply("accounts: [{name: side, plan: basic, emails: [" + bob + "]}]")
	member = q.Member(bob)
	inviteFrom(40).Expect(http.StatusSeeOther)
}
