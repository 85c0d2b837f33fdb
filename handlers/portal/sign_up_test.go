package portal_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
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

const (
	ann      = "ann@example.com"
	bob      = "bob@example.com"
	newcomer = "newcomer@example.com"
)

// startWithPeople starts an instance that sends mail, and is open for sign-up. Ann is in the account acme.
func startWithPeople(t *testing.T) *apptest.Instance {
	t.Helper()
	q := start(t, apptest.WithMail, func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"127.0.0.1"} })
	q.Apply(`
plans: [{name: free, signup: true, rules: [{name: monthly, limit: 10, window: month}]}]
accounts: [{name: acme, emails: [` + ann + `]}]`)
	return q
}

func signUpLink(q *apptest.Instance, email string) string {
	q.Visitor().Post("/portal/sign-up", "email", email).Expect(http.StatusSeeOther)
	return q.MailedLink(strings.ToLower(email))
}

// signedUp returns the accounts on the plan for sign-up.
func signedUp(q *apptest.Instance) []model.Account {
	return apptest.Decode[report.List[model.Account]](q.API("GET /accounts?plan=free", "").Expect(http.StatusOK)).Items
}

func askFrom(q *apptest.Instance, path, email, client string) apptest.Response {
	return q.Visitor().Send(apptest.Form{Action: path, Values: url.Values{"email": {email}}}, "X-Forwarded-For: "+client)
}

func TestFromAnAddressToAFirstRequest(t *testing.T) {
	q := startWithPeople(t)
	q.Apply(`settings: {api_url: "https://api.example.com/v1?a=1&b='2'&c"}`)
	link := signUpLink(q, "Newcomer@Example.com")
	for range 3 { // This is all that a mail scanner does.
		page := q.Visitor().Get(link).Expect(http.StatusOK)
		assert.Zero(t, page.Find("[data-auto-submit]").Length())
	}
	require.Empty(t, signedUp(q))

	visitor := q.Visitor()
	form := visitor.Get(link).Form("#submit")
	ready := visitor.Send(form).Expect(http.StatusOK)
	key := ready.Find("#secret code").Text()
	assert.Contains(t, ready.Find(`[data-language=curl] code`).Text(), `curl -i 'https://api.example.com/v1?a=1&b='\''2'\''&c'`)
	assert.Contains(t, ready.Find("header").Text(), newcomer)

	arrival := ready.Find("#arrival").AttrOr("data-url", "")
	assert.Empty(t, visitor.Get(arrival).Expect(http.StatusOK).Body)
	q.Do("GET /check", "", "X-API-Key: "+key).Expect(http.StatusOK)
	apptest.Eventually(t, "the request has arrived", func() bool { return strings.Contains(visitor.Get(arrival).Body, "was allowed") })

	accounts := signedUp(q)
	require.Len(t, accounts, 1)
	assert.Regexp(t, `^acct-[a-z2-7]{14}$`, accounts[0].Name)
	assert.Equal(t, []string{newcomer}, accounts[0].Emails)
	assert.Equal(t, model.CreatedBySignUp, accounts[0].CreatedBy)
	events := apptest.Decode[report.List[model.Event]](q.API("GET /events", "")).Items
	require.Len(t, events, 1)
	assert.Equal(t, model.SignedUp, events[0].Type)
	assert.Equal(t, model.EventData{Account: accounts[0].Name, Summary: "Signed up for the plan free", Email: newcomer}, events[0].Data)
	assert.Contains(t, q.API("GET /accounts?search=newcomer", "").Body, accounts[0].Name)
	assert.Contains(t, q.API("POST /config/apply?prune=true&dry_run=true", "accounts: [{name: acme}]").Body, `"skipped":["`+accounts[0].Name)

	assert.Equal(t, key, visitor.Send(form).Find("#secret code").Text(), "a reload shows the key again")
	visitor.Post("/portal/sign-out").Expect(http.StatusSeeOther)
	assert.NotContains(t, visitor.Send(form).Expect(http.StatusNotFound).Body, key, "but not after signing out")
	q.Visitor().Post(link).Expect(http.StatusNotFound)
}

func TestSignUpIsClosedUntilItIsConfigured(t *testing.T) {
	q := startWithPeople(t)
	withoutMail := q.Peer(func(i *apptest.Instance) { i.Config.SMTPURL, i.Config.MailFrom = "", "" })
	withoutMail.Visitor().Post("/portal/sign-up", "email", newcomer).Expect(http.StatusNotFound)
	assert.NotContains(t, withoutMail.Visitor().Get("/portal/sign-in").Body, "email")
	assert.Contains(t, withoutMail.SignIn("admin").Get("/console").Text(), "Nobody can sign up.")

	assert.Contains(t, q.API("PUT /plans/second", `{"signup": true}`).Detail(), `the plan "free" is open for sign-up too`)
	link := signUpLink(q, newcomer)
	q.API("PUT /plans/free", `{}`).Expect(http.StatusOK)
	q.Visitor().Get("/portal/sign-up").Expect(http.StatusNotFound)
	q.Visitor().Post(link).Expect(http.StatusNotFound)
	assert.NotContains(t, q.Visitor().Get("/portal/sign-in").Body, "sign-up")
	assert.Empty(t, signedUp(q))
}

func TestTheTermsMustBeAccepted(t *testing.T) {
	q := startWithPeople(t)
	q.Apply("{settings: {terms_url: 'https://example.com/terms'}, plans: [{name: free, signup: true, max_keys: 0}]}")
	assert.Equal(t, "https://example.com/terms", q.Visitor().Get("/portal/sign-up").Find("#terms").AttrOr("href", ""))
	link := signUpLink(q, newcomer)
	assert.Contains(t, q.Visitor().Post(link).Expect(http.StatusUnprocessableEntity).Text(), "must be ticked")
	assert.Empty(t, signedUp(q))

	q.Visitor().Post(link, "terms", "on").Expect(http.StatusSeeOther) // The plan allows no key to show.
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `{"field":"accepted terms","to":"https://example.com/terms"}`)
}

func TestAnAddressGetsOneAccount(t *testing.T) {
	q := startWithPeople(t)
	links := []string{signUpLink(q, newcomer), signUpLink(q, newcomer), signUpLink(q, newcomer)}
	var atOnce sync.WaitGroup
	for i, at := range []*apptest.Instance{q, q.Peer()} {
		atOnce.Go(func() { at.Visitor().Post(links[i]) })
	}
	atOnce.Wait()
	require.Len(t, signedUp(q), 1)
	q.Visitor().Enter(links[2]).Get("/portal/people").Expect(http.StatusOK)

	q.Visitor().Post("/portal/sign-up", "email", ann).Expect(http.StatusSeeOther)
	assert.Equal(t, "Sign in to API usage", q.Mail.Next(ann).Subject)

	account := "/accounts/" + signedUp(q)[0].Name
	assert.Contains(t, q.Apply("accounts: [{name: "+signedUp(q)[0].Name+", emails: ["+bob+"]}]").Body, "changes who can sign in")
	link := signUpLink(q, newcomer)
	assert.Contains(t, q.Visitor().Get(link).Text(), "has signed up before")
	q.Visitor().Post(link).Expect(http.StatusConflict)
	q.API("DELETE "+account, "").Expect(http.StatusNoContent)
	q.Visitor().Post(link).Expect(http.StatusOK)
	assert.Len(t, signedUp(q), 1)
}

func TestKnownAndUnknownAddressesGetTheSameAnswer(t *testing.T) {
	q := startWithPeople(t)
	for _, path := range []string{"/portal/sign-in", "/portal/sign-up"} {
		answers := func(email string) (all []string) {
			for range 7 { // This passes the cap of the address.
				r := q.Visitor().Post(path, "email", email)
				r.Header.Del("Date")
				all = append(all, strings.NewReplacer("ann", "someone", "bob", "someone").Replace(fmt.Sprint(r.Status, r.Header, formID.ReplaceAllString(r.Body, ""))))
			}
			return all
		}
		known := answers(ann)
		assert.Equal(t, known, answers(bob), path)
		assert.True(t, strings.HasPrefix(known[4], "303") && strings.HasPrefix(known[5], "429"), path)
	}
	assert.Len(t, q.AwaitMail(), 15)
	for _, message := range q.Mail.Messages() {
		assert.Equal(t, map[string]string{ann: "Sign in to API usage", bob: "Finish signing up for API usage"}[message.To], message.Subject)
	}
	assert.Equal(t, []string{ann}, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT DISTINCT email FROM links WHERE purpose = 'sign-in'"))
}

func TestAThousandSignUpsSendLittleMailAndMakeNoAccount(t *testing.T) {
	for name, flood := range map[string]struct {
		request func(i int) (email, client string)
		want    int
	}{
		"from one client":  {func(i int) (string, string) { return fmt.Sprint(i, "@example.com"), "198.51.100.1" }, 30},
		"from one network": {func(i int) (string, string) { return fmt.Sprint(i, "@example.com"), fmt.Sprintf("2001:db8::%x", i) }, 30},
		"for one address":  {func(i int) (string, string) { return newcomer, fmt.Sprintf("10.0.%d.%d", i/256, i%256) }, 5},
		"from everywhere": {func(i int) (string, string) {
			return fmt.Sprint(i, "@example.com"), fmt.Sprintf("10.0.%d.%d", i/256, i%256)
		}, 500},
	} {
		t.Run(name, func(t *testing.T) {
			q := startWithPeople(t)
			fleet := []*apptest.Instance{q, q.Peer()}
			var clients sync.WaitGroup
			for first := range 4 {
				clients.Go(func() {
					for i := first; i < 1000; i += 4 {
						email, client := flood.request(i)
						assert.Contains(t, []int{http.StatusSeeOther, http.StatusTooManyRequests}, askFrom(fleet[first%2], "/portal/sign-up", email, client).Status)
					}
				})
			}
			clients.Wait()
			assert.Len(t, q.AwaitMail(), flood.want)
			assert.Len(t, q.Mail.Messages(), flood.want)
			assert.Len(t, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT email FROM links WHERE purpose = 'sign-up'"), flood.want)
			assert.Empty(t, signedUp(q))
			q.Member(ann).Get("/portal").Expect(http.StatusOK)
		})
	}
}

func TestAStrangerGetsTenMessagesADay(t *testing.T) {
	q := startWithPeople(t)
	for range 24 {
		q.Visitor().Post("/portal/sign-up", "email", newcomer)
		q.Clock.Advance(30 * time.Minute)
	}
	assert.Len(t, q.MailLog(), 10)
}

func TestTheCapsHoldWithoutRedis(t *testing.T) {
	q := startWithPeople(t)
	q.Redis.Stop()
	for range 7 {
		q.Visitor().Post("/portal/sign-in", "email", ann)
	}
	assert.Len(t, q.MailLog(), 5)
}
