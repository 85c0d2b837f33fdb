package mailui

import (
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// linkLetter writes a message that carries a one-time link.
func (w Writer) linkLetter(content model.MailContent) letter {
	link := content.Link
	l := letter{brand: w.portalBrand(content.Settings), action: ui.Link{URL: link.URL(w.PublicURL)}}
	if link.OperatorID != 0 {
		l.brand = ui.Brand{Name: "Quotaline"}
	}
	product, paragraph, unexpected := l.brand.Name, "", "If you did not expect this message, you can ignore it."
	switch content.Kind {
	case model.SignUpMail:
		l.subject, l.action.Label = "Finish signing up for "+product, "Create your account"
		paragraph = "Confirm that this address is yours, and your account will be ready."
		unexpected = "If you did not sign up, you can ignore this message: no account has been created."
	case model.SignInMail:
		l.subject, l.action.Label = "Sign in to "+product, "Sign in"
		paragraph = "This address has an account. Sign in to see its usage and manage its keys."
		unexpected = "If you did not ask for it, you can ignore this message. Do not pass it on."
	case model.ColleagueMail:
		l.subject, l.action.Label = "You are invited to an account at "+product, "See the invitation"
		paragraph = link.InvitedBy + " has invited you to their account, where you can see its usage and manage its keys."
	case model.OperatorMail:
		l.subject, l.action.Label = "You are invited to the Quotaline console", "Accept the invitation"
		paragraph = "You have been invited as an operator of the console at " + w.PublicURL + "."
	default:
		l.subject, l.action.Label = "Set your Quotaline password", "Choose a password"
		paragraph = "An admin has made a link that sets your password for the console at " + w.PublicURL + "."
	}
	l.paragraphs = []string{paragraph}
	l.note = "The link works once, and expires in about " + roughly(link.ExpiresAt.Sub(content.Now)) + ". " + unexpected
	return l
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Round(time.Minute); {
	case d >= day:
		return ui.Count(int64(d.Round(day)/day), "day")
	case d >= time.Hour:
		return ui.Count(int64(d.Round(time.Hour)/time.Hour), "hour")
	}
	return ui.Count(int64(max(d/time.Minute, 1)), "minute")
}
