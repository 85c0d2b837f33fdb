// Package mailui writes the emails. Each is described by a [message], from which both the text and the HTML
// are rendered, so that the two always say the same.
package mailui

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/email"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

// message is the content of an email, before it is rendered.
type message struct {
	brand   ui.Brand
	subject string
	// paragraphs come before the action, and note after it.
	paragraphs []string
	action     ui.Link
	note       string
	// unsubscribeURL is set for an alert.
	unsubscribeURL string
}

// Writer writes messages whose links are under a base URL.
type Writer struct {
	PublicURL string
}

// Write returns a message as text and HTML.
func (w Writer) Write(ctx context.Context, content model.MailContent) (email.Message, error) {
	m := w.message(content)
	var html strings.Builder
	err := m.html().Render(ctx, &html)
	return email.Message{
		ID: content.ID, To: content.To, SenderName: m.brand.Name, Subject: m.subject, Text: m.text(), HTML: html.String(), UnsubscribeURL: m.unsubscribeURL,
	}, err
}

func (w Writer) message(content model.MailContent) message {
	switch content.Kind {
	case model.EventMail:
		return w.eventMessage(content)
	case model.TestMail:
		return message{
			brand: w.portalBrand(content.Settings), subject: "A test of mail from Quotaline",
			paragraphs: []string{"Mail is working. Your customers' messages look like this one, and their links lead here."},
			action:     ui.Link{Label: "Open the portal", URL: w.PublicURL + portalui.Home},
		}
	default:
		return w.linkMessage(content)
	}
}

func (w Writer) portalBrand(settings model.PortalSettings) ui.Brand {
	brand := ui.Brand{Name: strings.Join(strings.Fields(cmp.Or(settings.ProductName, portalui.DefaultProductName)), " ")}
	if settings.LogoHash != "" {
		brand.Logo = w.PublicURL + portalui.LogoURL(settings.LogoHash)
	}
	return brand
}

func (m message) text() string {
	var text strings.Builder
	for _, paragraph := range m.paragraphs {
		fmt.Fprintf(&text, "%s\n\n", paragraph)
	}
	fmt.Fprintf(&text, "%s:\n%s\n\n", m.action.Label, m.action.URL)
	if m.note != "" {
		fmt.Fprintf(&text, "%s\n\n", m.note)
	}
	fmt.Fprintf(&text, "-- \n%s\n", m.brand.Name)
	if m.unsubscribeURL != "" {
		fmt.Fprintf(&text, "Unsubscribe from this account's alerts: %s\n", m.unsubscribeURL)
	}
	return text.String()
}

// formatTime uses the account's time zone, because the reader's is not known.
func formatTime(t time.Time, account *model.Account) string {
	return t.In(account.Calendar().Location).Format("Jan 2, 2006 at 15:04 MST")
}
