package console_test

import (
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const (
	networksPage = "/console/networks"
	addNetworks  = "/console/new/network"
)

func byKeyFrom(address string) string {
	return `{"key": "the-main-key-of-acme", "ip": "` + address + `"}`
}

func flashOf(r apptest.Response) string {
	return strings.ReplaceAll(r.Expect(http.StatusSeeOther).Header.Get("Set-Cookie"), "+", " ")
}

func TestAPastedListIsAddedWholeOrNotAtAll(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	var addresses []string
	for i := range 2000 {
		addresses = append(addresses, fmt.Sprintf("10.0.%d.%d", i/256, i%256))
	}
	list := "# Scrapers\n192.0.2.0/24 # <b>the worst</b>\n\n" + strings.Join(addresses[:1000], ",") + "\t" + strings.Join(addresses[1000:], ";")

	refused := admin.Send(admin.Get(addNetworks).Form("#submit", "list", list+"\n192.0.2", "note", "Reported")).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Find("#field-list-problem").Text(), `Line 5, "192.0.2"`)
	assert.Equal(t, list+"\n192.0.2", refused.Find("#field-list").Text())
	q.Check(byKeyFrom("192.0.2.1")).Expect(http.StatusOK)

	assert.Contains(t, flashOf(admin.Send(refused.Form("#submit", "list", list))), "Added 2%2C001 networks. Note that 10.0.0.0 has private addresses.")
	q.Check(byKeyFrom("10.0.7.207")).Expect(http.StatusForbidden)
	assert.Contains(t, admin.Get(networksPage+"?search=192.0.2.77").Text(), "192.0.2.0/24 Reported <b>the worst</b> Blocked")
	assert.Regexp(t, `"name":"2,001 entries","fields":\[{"field":"blocked","to":"192.0.2.0/24, 10.0.0.0/32, [^"]*, 1,981 more"}\],"summary":"updated the list of networks"`,
		q.API("GET /audit?limit=1", "").Body)

	again := admin.Get(addNetworks).Form("#submit", "list", "10.0.0.1 10.9.9.9", "action", "exempt")
	assert.Contains(t, flashOf(admin.Send(again)), "Added 1 network. Already listed%2C and left unchanged%3A 1.;")
	q.Check(byKeyFrom("10.0.0.1")).Expect(http.StatusForbidden)
}

func TestAListIsRemovedByItsNote(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	add := func(list, note string) {
		admin.Send(admin.Get(addNetworks).Form("#submit", "list", list, "note", note)).Expect(http.StatusSeeOther)
	}
	add("192.0.2.1 # SBL1\n192.0.2.2", "Feed")
	add("198.51.100.7", "By hand")
	confirmation := admin.Get(admin.Get(networksPage+"?search=feed").Find("#remove-all").AttrOr("href", ""))
	assert.Equal(t, "Remove 2 networks", confirmation.Find("#submit").Text())

	add("192.0.2.3", "Feed")
	stale := admin.Send(confirmation.Form("#submit")).Expect(http.StatusPreconditionFailed)
	assert.Equal(t, "Remove 3 networks", stale.Find("#submit").Text())
	q.Check(byKeyFrom("192.0.2.1")).Expect(http.StatusForbidden)
	assert.Contains(t, flashOf(admin.Send(stale.Form("#submit"))), "Removed 3 networks.")
	q.Check(byKeyFrom("192.0.2.1")).Expect(http.StatusOK)
	q.Check(byKeyFrom("198.51.100.7")).Expect(http.StatusForbidden)
}

func TestAnAccountThatACheckCreatedShowsItsIDAndItsCounters(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: free, default: true, rules: [{name: hour, limit: 3, window: 1h}]}]")
	q.Passes(1, `{"external_id": "auth0|ann"}`)
	account := q.Check(`{"external_id": "auth0|ann"}`).Answer().Account
	viewer := q.SignIn("viewer")
	assert.Contains(t, viewer.Get("/console/accounts").Text(), account+" auth0|ann")
	assert.Regexp(t, `Plan free · auth0\|ann.*hour requests without a key 2 of 3 used`, viewer.Get("/console/accounts/"+account+"/limits").Text())
	assert.Contains(t, viewer.Post("/console/try", "subject", "external_id:auth0|ann").Text(), "The account is "+account)
	assert.Contains(t, viewer.Post("/console/try", "subject", "Bearer eyJa.b.c").Text(), "without --jwt-issuer")
}

func TestAListIsUploadedAsAFile(t *testing.T) {
	q := start(t)
	var body strings.Builder
	form := multipart.NewWriter(&body)
	require.NoError(t, form.WriteField("action", "block"))
	file, err := form.CreateFormFile("file", "drop.txt")
	require.NoError(t, err)
	fmt.Fprint(file, "192.0.2.1\r\n", strings.Repeat("; a comment that makes the file larger than any other form\r\n", 20_000), "192.0.2.2 ; SBL1")
	require.NoError(t, form.Close())

	response := q.Do("POST "+addNetworks, body.String(), q.SignIn("admin").Cookie(), "Content-Type: "+form.FormDataContentType())
	assert.Contains(t, flashOf(response), "Added 2 networks.")
	q.Check(byKeyFrom("192.0.2.2")).Expect(http.StatusForbidden)
}

func TestABusyAddressIsBlockedInOneClick(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"10.0.0.1"} })
	admin := q.SignIn("admin")
	q.Passes(5, byKeyFrom("2001:db8::1"))
	q.Passes(2, byKeyFrom("10.0.0.1"))
	q.API("GET /usage", "").Expect(http.StatusOK)

	page, otherTab := admin.Get(networksPage), admin.Get(networksPage)
	assert.Contains(t, page.Text(), "2001:db8::/64 5 2 Block for a day 10.0.0.1 2 2 Your proxy")
	assert.Zero(t, q.SignIn("viewer").Get(networksPage).Find("#busiest button").Length())
	assert.Contains(t, flashOf(admin.Send(page.Form("#busiest button"))), "was blocked for 24 hours")
	assert.Contains(t, flashOf(admin.Send(otherTab.Form("#busiest button"))), "Nothing was changed")
	q.Check(byKeyFrom("2001:db8::2")).Expect(http.StatusForbidden)

	trial := admin.Post("/console/try", "subject", "acme/main", "ip", "2001:db8::2")
	assert.Contains(t, trial.Text(), "403 Forbidden Rejected. The address is blocked: 2001:db8::2")
	listed := admin.Get(trial.Find("#blocked-by").AttrOr("href", ""))
	assert.Contains(t, listed.Text(), "2001:db8::/64 One of the busiest addresses Blocked until Mar 11, 2026, 12:00 UTC")

	otherTab = admin.Get(networksPage)
	assert.Contains(t, flashOf(admin.Send(listed.Form("#results button"))), "was removed")
	assert.Contains(t, flashOf(admin.Send(otherTab.Form("#results button"))), "already been removed")
	q.Clock.Advance(2 * time.Hour)
	q.Check(byKeyFrom("2001:db8::2")).Expect(http.StatusOK)
}

func TestATrialExplainsRestrictionsAndExemptions(t *testing.T) {
	q := start(t)
	q.Apply(`
plans: [{name: basic, default: true, prepaid: true, prices: [{each: 1}], rules: [{name: flood, limit: 3, window: 1h, per: ip}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main, origins: ["https://app.example.com"]}, {name: off, paused: true}]}]
networks: [{cidr: 192.0.2.0/24, action: exempt}]`)
	viewer := q.SignIn("viewer")
	try := func(fields ...string) string {
		return viewer.Post("/console/try", fields...).Expect(http.StatusOK).Text()
	}
	assert.Contains(t, try("subject", "acme/off"), "403 Forbidden Rejected. The key is paused.")
	assert.Contains(t, try("subject", "acme/main", "origin", "https://example.net"), "may not be used from this origin: https://example.net")
	assert.Contains(t, try("subject", "acme/main", "origin", "https://app.example.com", "ip", "192.0.2.1"), "flood Skipped: exempt")
	assert.Contains(t, try("subject", "external_id:auth0|1"), "Its first request would create one")
	assert.NotContains(t, q.API("GET /accounts/acme/usage", "").Body, "latest_denials")
}

func TestTheSettingsPageTakesKeySourcesAndOrigins(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/settings").Form("#submit", "key_sources", "Query:api_key, cookie", "cors_origins", "https://a.example\r\nhttps://b.example/")
	refused := admin.Send(form).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Find("#field-key_sources-problem").Text(), "“cookie” must be")
	admin.Send(refused.Form("#submit", "key_sources", "Query:api_key")).Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /settings", "").Body, `"key_sources":["query:api_key"],"cors_origins":["https://a.example","https://b.example"]`)
}
