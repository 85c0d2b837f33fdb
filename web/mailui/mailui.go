// Package mailui writes the messages that are sent by mail. Each is one [letter], from which both the text
// and the HTML are made, so that the two always say the same.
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

// letter is what a message says.
type letter struct {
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
	l := w.letter(content)
	var html strings.Builder
	err := l.html().Render(ctx, &html)
	return email.Message{
		ID: content.ID, To: content.To, SenderName: l.brand.Name, Subject: l.subject, Text: l.text(), HTML: html.String(), UnsubscribeURL: l.unsubscribeURL,
	}, err
}

func (w Writer) letter(content model.MailContent) letter {
	switch content.Kind {
	case model.EventMail:
		return w.eventLetter(content)
	case model.TestMail:
		return letter{
			brand: w.portalBrand(content.Settings), subject: "A test of mail from Quotaline",
			paragraphs: []string{"Mail is working. Your customers' messages look like this one, and their links lead here."},
			action:     ui.Link{Label: "Open the portal", URL: w.PublicURL + portalui.Home},
		}
	default:
		return w.linkLetter(content)
	}
}

func (w Writer) portalBrand(settings model.PortalSettings) ui.Brand {
	brand := ui.Brand{Name: strings.Join(strings.Fields(cmp.Or(settings.ProductName, portalui.DefaultProductName)), " ")}
	if settings.LogoHash != "" {
		brand.Logo = w.PublicURL + portalui.LogoURL(settings.LogoHash)
	}
	return brand
}

func (l letter) text() string {
	var text strings.Builder
	for _, paragraph := range l.paragraphs {
		fmt.Fprintf(&text, "%s\n\n", paragraph)
	}
	fmt.Fprintf(&text, "%s:\n%s\n\n", l.action.Label, l.action.URL)
	if l.note != "" {
		fmt.Fprintf(&text, "%s\n\n", l.note)
	}
	fmt.Fprintf(&text, "-- \n%s\n", l.brand.Name)
	if l.unsubscribeURL != "" {
		fmt.Fprintf(&text, "Unsubscribe from this account's alerts: %s\n", l.unsubscribeURL)
	}
	return text.String()
}

// instant writes a time in an account's zone, since a message cannot know its reader's.
func instant(t time.Time, account *model.Account) string {
	return t.In(account.Calendar().Location).Format("Jan 2, 2006 at 15:04 MST")
}
