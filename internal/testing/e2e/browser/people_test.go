package browser_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
)

func TestSigningInByEmailAndInvitingAColleague(t *testing.T) {
	t.Parallel()
	const ann = "ann@example.com"
	colleague := strings.Repeat("b", 60) + "@example.com"
	mail := mailtest.Start(t)
	server := harness.NewStores(t).Serve(harness.MailFlags(mail)...).Start(t)
	server.Apply(t, `
settings: {product_name: Snip}
plans: [{name: basic}, {name: pro}]
accounts: [{name: acme, plan: basic, emails: [`+ann+`]}, {name: side, display_name: Side project, plan: basic, emails: [`+ann+`]}]`)

	tab := chrome.Open(t, server.URL+"/portal/keys")
	tab.Type("#field-email", ann)
	tab.Follow("#submit")
	tab.Navigate(mail.Next(ann).Link())
	tab.CheckAccessibility("choose-an-account")
	tab.Choose("#field-account", "side")
	tab.Follow("#submit")
	tab.WaitText("h1", "Keys")

	openSection(tab, "/portal/people")
	tab.Follow("#new")
	tab.Type("#field-email", colleague)
	tab.ExpectNavigation(func() { tab.DoubleClick("#submit") })
	tab.WaitContains("#people", "Invited")
	tab.CheckAccessibility("people")

	invited := chrome.Open(t, mail.Next(colleague).Link())
	invited.CheckAccessibility("join-an-account")
	invited.Follow("#submit")
	invited.WaitText("h1", "Side project")
	invited.WaitText(".stream-state", "Live")
	invited.CheckAccessibility("portal-of-a-colleague")

	tab.Reload()
	tab.Follow("#people .remove")
	tab.Follow("#submit")
	invited.WaitText("h1", "Sign in")

	server.Admin(t, http.MethodPatch, "/accounts/side", `{"plan": "pro"}`)
	alert := mail.Next(ann)
	mailbox := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, alert.HTML) }))
	defer mailbox.Close()
	reader := tab.NewTab(mailbox.URL)
	reader.CheckAccessibility("alert-mail")
	reader.Follow("#unsubscribe")
	reader.CheckAccessibility("unsubscribe")
	reader.Follow(".unsubscribe")
	reader.WaitText("h1", "You have unsubscribed")

	tab.BringToFront()
	tab.Reload()
	tab.WaitContains("#people", "Gets no alerts")
	tab.Follow(".alerts")
	tab.WaitContains("#people", "Gets alerts by email")
	assert.Len(t, mail.Messages(), 3)

	openSection(tab, "/portal/switch")
	tab.Choose("#field-account", "acme")
	tab.ExpectNavigation(func() { tab.DoubleClick("#submit") })
	tab.WaitText("h1", "acme")
	tab.AllowConsoleError("status of 403")
	tab.Navigate(alert.Link())
	tab.CheckAccessibility("another-accounts-page")
	tab.Follow(".card a:last-child")
	tab.CheckAccessibility("switch-account")
	tab.Follow("#submit")
	tab.WaitContains("#plans", "pro")
}
