package mailui

import (
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// linkMessage writes a message that carries a one-time link.
func (w Writer) linkMessage(content model.MailContent) message {
	link := content.Link
	m := message{brand: w.portalBrand(content.Settings), action: ui.Link{URL: link.URL(w.PublicURL)}}
	if link.OperatorID != 0 {
		m.brand = ui.Brand{Name: "Quotaline"}
	}
	var paragraph string
	unexpected := "If you did not expect this message, you can ignore it."
	switch content.Kind {
	case model.SignUpMail:
		m.subject, m.action.Label = "Finish signing up for "+m.brand.Name, "Create your account"
		paragraph = "Confirm that this address is yours, and your account will be ready."
		unexpected = "If you did not sign up, you can ignore this message: no account has been created."
	case model.SignInMail:
		m.subject, m.action.Label = "Sign in to "+m.brand.Name, "Sign in"
		paragraph = "This address has an account. Sign in to see its usage and manage its keys."
		unexpected = "If you did not ask for it, you can ignore this message. Do not pass it on."
	case model.ColleagueMail:
		m.subject, m.action.Label = "You are invited to an account at "+m.brand.Name, "See the invitation"
		paragraph = link.InvitedBy + " has invited you to their account, where you can see its usage and manage its keys."
	case model.OperatorMail:
		m.subject, m.action.Label = "You are invited to the Quotaline console", "Accept the invitation"
		paragraph = "You have been invited as an operator of the console at " + w.PublicURL + "."
	default:
		m.subject, m.action.Label = "Set your Quotaline password", "Choose a password"
		paragraph = "An admin has made a link that sets your password for the console at " + w.PublicURL + "."
	}
	m.paragraphs = []string{paragraph}
	lifetime := max(link.ExpiresAt.Sub(content.Now), time.Minute)
	m.note = "The link works once, and expires in about " + ui.RoughDuration(lifetime) + ". " + unexpected
	return m
}
