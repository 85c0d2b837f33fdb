package alerts_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	ann = "ann@example.com"
	bob = "bob@example.com"
)

// startMailing starts an instance that sends mail. Ann is in the account acme.
func startMailing(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
settings: {product_name: Snip}
plans:
  - {name: basic, rules: [{name: monthly, limit: 100, window: month}]}
  - {name: pro, listed: true}
  - {name: wallet, prepaid: true, prices: [{each: $1}]}
  - {name: canary, rules: [{name: once, limit: 1, window: day}]}
accounts:
  - {name: acme, plan: basic, time_zone: Europe/Berlin, emails: [`+ann+`], keys: [{name: main, secret: the-main-key-of-acme}]}`, apptest.WithMail)
}

// changePlan raises an event that is mailed.
func changePlan(q *apptest.Instance, plan string) {
	q.API("PATCH /accounts/acme", `{"plan": "`+plan+`"}`).Expect(http.StatusOK)
}

func subjects(q *apptest.Instance) (all []string) {
	q.AwaitMail()
	for _, message := range q.Mail.Messages() {
		all = append(all, message.To+": "+message.Subject)
	}
	return all
}

func awaitFirstAttempts(t *testing.T, q *apptest.Instance) {
	t.Helper()
	apptest.Eventually(t, "each message has been attempted", func() bool {
		return !slices.ContainsFunc(q.MailLog(), func(m model.Mail) bool { return m.Status == model.DeliveryPending && len(m.Attempts) == 0 })
	})
}

func refuseAt(at mailtest.Stage, code int, enhanced smtp.EnhancedCode) mailtest.Fault {
	return func(stage mailtest.Stage, _ string) error {
		if stage == at {
			return &smtp.SMTPError{Code: code, EnhancedCode: enhanced, Message: "Not now"}
		}
		return nil
	}
}

func TestAThresholdIsMailedOnceToEachAddress(t *testing.T) {
	q := startMailing(t)
	q.API("PATCH /accounts/acme", `{"emails": ["`+ann+`", "`+bob+`"]}`).Expect(http.StatusOK)
	q.Peer()
	withoutMail := q.Peer(func(i *apptest.Instance) { i.Config.SMTPURL, i.Config.MailFrom = "", "" })
	withoutMail.Check(`{"key": "the-main-key-of-acme", "cost": 80}`).Expect(http.StatusOK)

	message := q.Mail.Next(ann)
	assert.Equal(t, `"Snip" <api@example.com>`, message.Header.Get("From"))
	for _, body := range []string{message.Text, message.HTML} {
		assert.Contains(t, body, "On Mar 10, 2026 at 13:00 CET, the usage was 80 of 100")
		assert.Contains(t, body, "It resets on Apr 1, 2026 at 00:00 CEST.")
	}
	q.Check(byMain).Expect(http.StatusOK)
	awaitScan(t, q)
	assert.ElementsMatch(t, []string{ann + ": Reached 80% of the monthly quota", bob + ": Reached 80% of the monthly quota"}, subjects(q))

	link, err := url.Parse(message.Link())
	require.NoError(t, err)
	q.Apply("accounts: [{name: other, plan: basic}]")
	q.Customer("acme").Get(link.RequestURI()).Expect(http.StatusOK)
	q.Customer("other").Get(link.RequestURI()).Expect(http.StatusForbidden)
}

func TestOfThresholdsThatArePassedTogetherOnlyTheHighestIsMailed(t *testing.T) {
	q := startMailing(t)
	q.Check(`{"key": "the-main-key-of-acme", "cost": 100}`).Expect(http.StatusOK)
	assert.Len(t, awaitScan(t, q), 2)
	assert.Equal(t, []string{ann + ": Used up the monthly quota"}, subjects(q))
}

func TestAnswersPlansAndBalancesAreMailed(t *testing.T) {
	q := startMailing(t)
	for id, decision := range []struct{ request, answer, subject, text string }{
		{`{"rule": "monthly", "amount": 5}`, "grant", "Request granted: 5 more (monthly quota)", "lasts until the quota resets"},
		{`{"plan": "pro"}`, "decline", "Request declined: the plan pro", "Your limits have not changed."},
		{`{"plan": "pro"}`, "grant", "Request granted: the plan pro", "has moved to the plan pro"},
	} {
		q.API("POST /accounts/acme/requests", decision.request).Expect(http.StatusCreated)
		q.API(fmt.Sprintf("POST /requests/%d/%s", id+1, decision.answer), "").Expect(http.StatusOK)
		message := q.Mail.Next(ann)
		assert.Equal(t, decision.subject, message.Subject)
		assert.Contains(t, message.Text, decision.text)
	}

	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$10"}`).Expect(http.StatusCreated)
	q.API("PATCH /accounts/acme", `{"next_plan": {"plan": "wallet", "at": "2026-03-10T12:30:00Z"}}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	assert.Contains(t, q.Mail.Next(ann).Text, "On Mar 10, 2026 at 13:30 CET, the account moved from the plan pro to the plan wallet.")
	require.Equal(t, 9, q.Passes(9, byMain))
	assert.Contains(t, q.Mail.Next(ann).Text, "the balance was $1.")
	assert.Len(t, subjects(q), 5)
}

func TestAKeyThatIsAboutToExpireIsAnnouncedOnce(t *testing.T) {
	q := startMailing(t)
	q.Peer()
	q.Apply(`accounts: [{name: acme, keys: [
  {name: main, expires_at: "2026-03-18T12:00:00Z"}, {name: for-one-job, expires_at: "2026-03-11T11:00:00Z"}, {name: revoked, expires_at: "2026-03-15"}]}]`)
	q.API("DELETE /accounts/acme/keys/revoked", "").Expect(http.StatusNoContent)
	q.Clock.Advance(time.Hour)
	assert.Empty(t, awaitScan(t, q))

	q.Clock.Advance(23 * time.Hour)
	assert.Contains(t, q.Mail.Next(ann).Text, "The key main expires on Mar 18, 2026 at 13:00 CET.")
	q.AwaitMail() // Otherwise the clock would end the lease, and the peer would send it again.
	q.Clock.Advance(time.Hour)
	assert.Equal(t, []string{"The key main is about to expire"}, awaitScan(t, q))

	q.API("PATCH /accounts/acme/keys/main", `{"expires_at": "2026-03-13T12:00:00Z"}`).Expect(http.StatusOK)
	q.Clock.Advance(time.Hour)
	assert.Contains(t, q.Mail.Next(ann).Text, "expires on Mar 13")
}

func TestWithTheMailServerRefusingHangingAndBackEachMessageArrivesOnce(t *testing.T) {
	q := startMailing(t)
	peer, admin := q.Peer(), q.SignIn("admin")
	q.AwaitMail()
	earlier := len(q.Mail.Messages())

	q.Mail.SetFault(refuseAt(mailtest.Recipient, 554, smtp.EnhancedCode{5, 7, 1}))
	changePlan(q, "pro")
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	awaitAttempts := func(attempts int) {
		apptest.Eventually(t, "both have been attempted", func() bool {
			log := q.MailLog()
			return len(log[0].Attempts) == attempts && len(log[1].Attempts) == attempts
		})
	}
	awaitAttempts(1)
	assert.Regexp(t, `The latest attempt to send mail failed\. .*554.*Not now`, admin.Get("/console").Text())
	assert.Regexp(t, `A link to sign in .* Retrying .*554.*Not now`, admin.Get("/console/mail").Text())

	var hanging atomic.Int32
	hangUp := make(chan struct{})
	q.Mail.SetFault(func(mailtest.Stage, string) error {
		hanging.Add(1)
		<-hangUp
		return &smtp.SMTPError{Code: 421, Message: "Going down"}
	})
	q.Clock.Advance(6 * time.Second)
	apptest.Eventually(t, "both hang", func() bool { return hanging.Load() == 2 })
	for _, at := range []*apptest.Instance{q, peer} { // Nothing waits for the mail server.
		at.Check(byMain).Expect(http.StatusOK)
		at.Customer("acme").Get("/portal").Expect(http.StatusOK)
		at.Visitor().Post("/portal/sign-in", "email", bob).Expect(http.StatusSeeOther)
	}
	close(hangUp)
	awaitAttempts(2)

	q.Stop()
	peer.Stop()
	q.Mail.SetFault(nil)
	q.Clock.Advance(72 * time.Second)
	q = q.Peer()
	q.Peer()
	assert.ElementsMatch(t, []string{ann + ": Moved from the plan basic to pro", ann + ": Sign in to Snip"}, subjects(q)[earlier:])
	admin.At = q
	assert.NotContains(t, admin.Get("/console").Text(), "send mail failed")
}

func TestAnOutageIsLoggedOnceAndATestAfterItHastensTheRetries(t *testing.T) {
	q := startMailing(t)
	q.Mail.SetFault(refuseAt(mailtest.Data, 451, smtp.EnhancedCode{4, 3, 0}))
	changePlan(q, "pro")
	for attempts, wait := range []time.Duration{0, 6 * time.Second, 72 * time.Second, 6 * time.Minute} {
		q.Clock.Advance(wait)
		apptest.Eventually(t, "it has failed again", func() bool {
			return strings.Contains(q.Do("GET /metrics", "", "Authorization: Bearer "+apptest.Token).Body, fmt.Sprintln("mail_failures_total", attempts+1))
		})
	}
	assert.Equal(t, 1, strings.Count(q.Log.String(), "cannot send mail"))

	q.Mail.SetFault(nil)
	q.API("POST /mail/test", `{"to": "`+bob+`"}`).Expect(http.StatusAccepted)
	assert.Equal(t, "Moved from the plan basic to pro", q.Mail.Next(ann).Subject)
}

func TestAMessageInDoubtIsRepeatedUnderItsIDAndEitherLinkWorksOnce(t *testing.T) {
	q := startMailing(t)
	q.Mail.SetFault(refuseAt(mailtest.Accepted, 451, smtp.EnhancedCode{4, 3, 0}))
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	awaitFirstAttempts(t, q)
	q.Mail.SetFault(nil)
	q.Clock.Advance(10 * time.Minute)
	first, second := q.Mail.Next(ann), q.Mail.Next(ann)
	assert.Equal(t, "<"+q.MailLog()[0].ID+"@example.com>", first.Header.Get("Message-ID"))
	assert.Equal(t, first.Header.Get("Message-ID"), second.Header.Get("Message-ID"))
	assert.Contains(t, first.Text, "expires in about 1 hour.")
	assert.Contains(t, second.Text, "expires in about 50 minutes.")

	q.Visitor().Enter(strings.TrimPrefix(first.Link(), q.URL))
	q.Visitor().Post(strings.TrimPrefix(second.Link(), q.URL)).Expect(http.StatusNotFound)
}

func TestWhatHasLostItsPointIsNotSent(t *testing.T) {
	q := startMailing(t)
	q.Mail.SetFault(refuseAt(mailtest.Data, 451, smtp.EnhancedCode{4, 3, 0}))
	q.API("PATCH /accounts/acme", `{"plan": "pro", "emails": ["`+ann+`", "`+bob+`"]}`).Expect(http.StatusOK)
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	awaitFirstAttempts(t, q)
	q.API("PATCH /accounts/acme", `{"emails": ["`+ann+`"]}`).Expect(http.StatusOK)
	q.Mail.SetFault(nil)
	q.Clock.Advance(time.Hour)

	assert.Equal(t, []string{ann + ": Moved from the plan basic to pro"}, subjects(q))
	log := q.MailLog()
	assert.Equal(t, "its link had expired, or been used or replaced", log[0].SkipReason)
	assert.Equal(t, "the address has left the account", log[1].SkipReason)
}

func TestABadAddressIsNoFaultOfTheServer(t *testing.T) {
	q := startMailing(t)
	admin := q.SignIn("admin")
	q.AwaitMail()
	for _, reply := range []struct {
		code int
		plan string
		want model.DeliveryStatus
	}{{550, "pro", model.DeliveryFailed}, {450, "basic", model.DeliveryPending}} {
		q.Mail.SetFault(refuseAt(mailtest.Recipient, reply.code, smtp.EnhancedCode{reply.code / 100, 1, 2}))
		changePlan(q, reply.plan)
		awaitFirstAttempts(t, q)
		rejected := q.MailLog()[0]
		assert.Equal(t, reply.want, rejected.Status)
		assert.Regexp(t, fmt.Sprint("^the mail server rejected the address: ", reply.code, ".*Not now"), rejected.Attempts[0].Error)
		assert.NotContains(t, admin.Get("/console").Text(), "send mail failed")
	}
}

func TestTheInstallationSendsTenThousandLinksToSignInAnHour(t *testing.T) {
	q := startMailing(t)
	testenv.Execute(t, q.Config.DatabaseURL, `INSERT INTO mail (recipient, kind, created_at, status, attempted_at)
		SELECT n || '@example.com', 'sign_in', '2026-03-10T11:30Z', 'delivered', '2026-03-10T11:30Z' FROM generate_series(1, 9999) n`)
	q.SignInLink(ann)
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	assert.Equal(t, "10,000 links to sign in had been sent in the last hour", q.AwaitMail()[0].SkipReason)
	q.Clock.Advance(30 * time.Minute)
	q.SignInLink(ann)
}

func TestATestIsTriedOnce(t *testing.T) {
	q := startMailing(t)
	q.API("POST /mail/test", `{"to": "`+bob+`"}`).Expect(http.StatusAccepted)
	assert.Contains(t, q.Mail.Next(bob).Text, "Mail is working.")
	q.Mail.SetFault(refuseAt(mailtest.Data, 451, smtp.EnhancedCode{4, 3, 0}))
	q.API("POST /mail/test", `{"to": "`+bob+`"}`).Expect(http.StatusAccepted)
	assert.Equal(t, model.DeliveryFailed, q.AwaitMail()[0].Status)
	assert.Contains(t, q.API("POST /mail/test", `{"to": "nobody"}`).Detail(), "to: must be an email address")
}

func TestUnsubscribing(t *testing.T) {
	q := startMailing(t)
	q.API("PATCH /accounts/acme", `{"plan": "pro", "emails": ["`+ann+`", "`+bob+`"]}`).Expect(http.StatusOK)
	message := q.Mail.Next(ann)
	link := strings.Trim(message.Header.Get("List-Unsubscribe"), "<>")
	assert.Equal(t, "List-Unsubscribe=One-Click", message.Header.Get("List-Unsubscribe-Post"))
	assert.Contains(t, message.Text, link)
	assert.Contains(t, message.HTML, link)
	path := strings.TrimPrefix(link, q.URL)
	recipientsOfNext := func(plan string) (to []string) {
		earlier := len(subjects(q))
		changePlan(q, plan)
		for _, sent := range subjects(q)[earlier:] {
			to = append(to, sent[:len(ann)])
		}
		return to
	}

	q.Visitor().Get(path).Expect(http.StatusOK)
	q.Visitor().Post(path + "0").Expect(http.StatusNotFound)
	q.Apply("accounts: [{name: other, plan: basic, emails: [" + ann + "]}]")
	q.Visitor().Post(strings.Replace(path, "/1-", "/3-", 1)).Expect(http.StatusNotFound)
	q.API("DELETE /accounts/other", "").Expect(http.StatusNoContent)
	assert.Equal(t, []string{ann, bob}, recipientsOfNext("basic"), "fetching the link changes nothing")

	q.Visitor().Post(path, "List-Unsubscribe", "One-Click").Expect(http.StatusOK)
	assert.Equal(t, []string{bob}, recipientsOfNext("pro"))
	assert.Equal(t, "the address has unsubscribed", q.MailLog()[1].SkipReason)

	q.Visitor().Send(q.Visitor().Get(path).Form(".resubscribe")).Expect(http.StatusOK)
	assert.Equal(t, []string{ann, bob}, recipientsOfNext("basic"))
}

func TestAnAddressGetsFiftyAlertsADay(t *testing.T) {
	q := startMailing(t)
	for range 26 {
		changePlan(q, "pro")
		changePlan(q, "basic")
	}
	assert.Len(t, subjects(q), 50)
	assert.Contains(t, q.MailLog()[0].SkipReason, "50 alerts had been sent")
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	q.Clock.Advance(time.Second)
	assert.Len(t, subjects(q), 51)
	q.Clock.Advance(24 * time.Hour)
	changePlan(q, "pro")
	assert.Len(t, subjects(q), 52)
}

func TestNamesStayTextInHeadersAndBodies(t *testing.T) {
	q := startMailing(t)
	const product = `"Snïp" <b>, =?utf-8?q?x?= Bcc: eve@example.com`
	q.API("PATCH /settings", `{"product_name": "\"Snïp\" <b>, =?utf-8?q?x?=\r\nBcc: eve@example.com", "logo": "R0lGODlh"}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"display_name": "<script>\n.\nQUIT", "plan": "pro"}`).Expect(http.StatusOK)
	alert := q.Mail.Next(ann)
	q.Visitor().Post("/portal/sign-in", "email", ann).Expect(http.StatusSeeOther)
	signIn := q.Mail.Next(ann)

	inHeaders := strings.Replace(product, "=?", "= ?", 1)
	assert.Equal(t, "Sign in to "+inHeaders, signIn.Subject)
	from, err := signIn.Header.AddressList("From")
	require.NoError(t, err)
	require.Len(t, from, 1)
	assert.Equal(t, []string{inHeaders, mailtest.From}, []string{from[0].Name, from[0].Address})
	assert.False(t, signIn.Header.Has("Bcc"))
	assert.Contains(t, alert.Text, "<script>\n.\nQUIT")
	assert.NotRegexp(t, "<script>|<b>", alert.HTML+signIn.HTML)
	assert.Contains(t, alert.HTML, q.URL+"/portal/logo?v=")
}

func TestAnOperatorsLinksAreMailed(t *testing.T) {
	q := startMailing(t)
	shown := q.API("POST /operators", `{"email": "`+bob+`", "role": "viewer"}`).Link()
	invitation := q.Mail.Next(bob)
	assert.Equal(t, "You are invited to the Quotaline console", invitation.Subject)
	q.Visitor().Post(apptest.LinkIn(invitation.Text), "password", apptest.Password).Expect(http.StatusSeeOther)
	q.Visitor().Get(shown).Expect(http.StatusNotFound)

	shown = q.API("POST /operators/"+bob+"/password-links", "").Link()
	reset := q.Mail.Next(bob)
	assert.Equal(t, "Set your Quotaline password", reset.Subject)
	q.Visitor().Post(shown, "password", apptest.Password).Expect(http.StatusSeeOther)
	q.Visitor().Get(apptest.LinkIn(reset.Text)).Expect(http.StatusNotFound)
}

func TestWithoutMailNothingIsQueuedOrShown(t *testing.T) {
	q := start(t, "")
	q.API("PATCH /accounts/acme", `{"plan": "pro", "emails": ["`+ann+`"]}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme/keys/main", `{"expires_at": "2026-03-13"}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme", `{"plan": "basic"}`).Expect(http.StatusOK)
	requestUpgrade(q)
	q.API("POST /requests/1/decline", "").Expect(http.StatusOK)
	q.Clock.Advance(time.Minute)
	assert.NotRegexp(t, "declined|expire", fmt.Sprint(awaitScan(t, q)))
	admin := q.SignIn("admin")
	assert.Empty(t, q.MailLog())
	assert.NotContains(t, admin.Get("/console").Body, "/console/mail")
	assert.Contains(t, q.API("POST /mail/test", `{"to": "`+ann+`"}`).Expect(http.StatusNotFound).Detail(), "--smtp-url")
}
