package console

import (
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var emailField = ui.Field{Name: "email", Label: "Email address", Kind: "email", Autocomplete: "username", Autofocus: true}

func (c console) signIn(req *page.Request) (page.FormPage, error) {
	spec := ui.FormSpec{Title: "Sign in", Above: c.ssoButton(req)}
	if !c.Auth.Passwords.Off {
		spec.SubmitLabel = "Sign in"
		spec.Fields = []ui.Field{emailField, {Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "current-password"}}
		spec.Footnote = "No password? Open the link that Quotaline printed at its start, ask an admin for one, or run “quotaline password-link” on the server."
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(form *ui.Form) (page.Result, error) {
		return req.SignInResult(c.Auth.SignIn(req, form.Get("email"), form.Get("password"), req.ClientAddress()))
	}}, nil
}

// ssoButton returns nil if single sign-on is off. The button uses the public URL, because the provider
// redirects back to that host, which must therefore be the one that sets the cookie.
func (c console) ssoButton(req *page.Request) templ.Component {
	if c.Auth.SSO == nil {
		return nil
	}
	return consoleui.SSOButton(c.PublicURL+consoleui.SSO+"?next="+url.QueryEscape(req.SafeURL(req.Query("next"))), c.Auth.Passwords.Off)
}

func (c console) acceptInvitation(req *page.Request) (page.FormPage, error) {
	invitee, err := c.Auth.Invitee(req, req.Param("link"))
	password := ui.Field{
		Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "new-password",
		Help: fmt.Sprintf("At least %d characters.", auth.MinPasswordLength), Autofocus: invitee.Email != "",
	}
	spec := ui.FormSpec{Title: "Choose a password", Intro: "You will sign in as " + invitee.Email + ".", Fields: []ui.Field{password}, SubmitLabel: "Save and sign in"}
	switch {
	case invitee.Email == "" && c.Auth.Passwords.Off:
		return c.inviteFirstOperator(req), err
	case invitee.Email == "":
		spec.Title = "Welcome"
		spec.Intro = "Create the first operator. You can invite others later."
		spec.Fields = []ui.Field{emailField, password}
	case c.Auth.Passwords.Off:
		footnote := "Sign in at the provider as " + invitee.Email + ". This link sets no password while the server runs with --no-passwords."
		spec = ui.FormSpec{Title: "Welcome", Above: c.ssoButton(req), Footnote: footnote}
	case c.Auth.SSO != nil && !invitee.Joined:
		spec.Title, spec.Above = "Welcome", c.ssoButton(req)
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(form *ui.Form) (page.Result, error) {
		operator, err := c.Control.AcceptInvitation(req, req.Param("link"), form.Get("email"), form.Get("password"))
		if err != nil {
			return page.Result{}, err
		}
		return req.SignInResult(c.Auth.StartSession(req, operator))
	}}, err
}

func (c console) inviteFirstOperator(req *page.Request) page.FormPage {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Welcome", Intro: "Enter the first admin's email address at your identity provider. This replaces any earlier invitation of an admin.",
			Fields: []ui.Field{emailField}, SubmitLabel: "Invite the admin",
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			err := c.Control.InviteFirstOperator(req, req.Param("link"), form.Get("email"))
			return page.Result{Next: consoleui.SignIn, Message: form.Get("email") + " can sign in now. If that address is wrong, restart Quotaline for a new link."}, err
		},
	}
}
