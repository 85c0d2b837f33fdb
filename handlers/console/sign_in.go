package console

import (
	"fmt"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/web/ui"
)

var emailField = ui.Field{Name: "email", Label: "Email address", Kind: "email", Autocomplete: "username", Autofocus: true}

func (c console) signIn(req *page.Request) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Sign in", SubmitLabel: "Sign in",
			Fields:   []ui.Field{emailField, {Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "current-password"}},
			Footnote: "No password? Open the link that Quotaline printed at its start, ask an admin for one, or run “quotaline password-link” on the server.",
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			return req.SignInResult(c.Auth.SignIn(req, form.Get("email"), form.Get("password"), req.ClientAddress()))
		},
	}, nil
}

func (c console) acceptInvitation(req *page.Request) (page.FormPage, error) {
	invitee, err := c.Auth.Invitee(req, req.Param("link"))
	password := ui.Field{
		Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "new-password",
		Help: fmt.Sprintf("At least %d characters.", auth.MinPasswordLength), Autofocus: invitee.Email != "",
	}
	spec := ui.FormSpec{Title: "Choose a password", Intro: "You will sign in as " + invitee.Email + ".", Fields: []ui.Field{password}, SubmitLabel: "Save and sign in"}
	if invitee.Email == "" {
		spec.Title = "Welcome"
		spec.Intro = "Create the first operator. You can invite others later."
		spec.Fields = []ui.Field{emailField, password}
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(form *ui.Form) (page.Result, error) {
		operator, err := c.Control.AcceptInvitation(req, req.Param("link"), form.Get("email"), form.Get("password"))
		if err != nil {
			return page.Result{}, err
		}
		return req.SignInResult(c.Auth.StartSession(req, operator))
	}}, err
}
