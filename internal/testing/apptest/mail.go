package apptest

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
)

// WithMail starts a mail server for the instance and its peers, as [Instance.Mail].
func WithMail(i *Instance) {
	i.Mail = mailtest.Start(i.tb)
	i.Config.SMTPURL, i.Config.MailFrom = i.Mail.URL, mailtest.From
}

// MailedLink waits for the next message to an address, and returns the path of its link.
func (i *Instance) MailedLink(to string) string {
	i.tb.Helper()
	link, err := url.Parse(i.Mail.Next(to).Link())
	require.NoError(i.tb, err)
	return link.RequestURI()
}

// SignInLink asks for a link that signs an address in to the portal, and returns its path.
func (i *Instance) SignInLink(email string) string {
	i.tb.Helper()
	i.Visitor().Post("/portal/sign-in", "email", email).Expect(http.StatusSeeOther)
	return i.MailedLink(email)
}

// Member returns a visitor who has signed in by email to the one account that has the address.
func (i *Instance) Member(email string) *Visitor {
	i.tb.Helper()
	return i.Visitor().Enter(i.SignInLink(email))
}

// MailLog returns the log of mail, newest first.
func (i *Instance) MailLog() []model.Mail {
	i.tb.Helper()
	return Decode[report.List[model.Mail]](i.API("GET /mail?limit=1000", "").Expect(http.StatusOK)).Items
}

// AwaitMail waits until no message is pending, and returns the log.
func (i *Instance) AwaitMail() (log []model.Mail) {
	i.tb.Helper()
	Eventually(i.tb, "no mail is pending", func() bool {
		log = i.MailLog()
		return !slices.ContainsFunc(log, func(m model.Mail) bool { return m.Status == model.DeliveryPending })
	})
	return log
}
