package console

import (
	"fmt"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/web/ui"
)

var emailField = ui.Field{Name: "email", Label: "Email address", Kind: "email", Autocomplete: "username", Focus: true}

func (c console) signIn(v *page.Visit) (page.Task, error) {
	return page.Task{
		Task: ui.Task{
			Title: "Sign in", Submit: "Sign in",
			Fields:   []ui.Field{emailField, {Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "current-password"}},
			Footnote: "No password? Open the link that Quotaline printed at its start, ask an admin for one, or run “quotaline password-link” on the server.",
		},
		Run: func(form *ui.Form) (page.Done, error) {
			return v.SignedIn(c.Auth.SignIn(v, form.Get("email"), form.Get("password"), v.Address()))
		},
	}, nil
}

func (c console) join(v *page.Visit) (page.Task, error) {
	invitee, err := c.Auth.Invitee(v, v.Param("link"))
	password := ui.Field{
		Name: "password", Label: "Password", Kind: ui.Password, Autocomplete: "new-password",
		Help: fmt.Sprintf("At least %d characters.", auth.MinPasswordLength), Focus: invitee.Email != "",
	}
	task := ui.Task{Title: "Choose a password", Intro: "You will sign in as " + invitee.Email + ".", Fields: []ui.Field{password}, Submit: "Save and sign in"}
	if invitee.Email == "" {
		task.Title, task.Intro, task.Fields = "Welcome", "Create the first operator. You can invite others later.", []ui.Field{emailField, password}
	}
	return page.Task{Task: task, Run: func(form *ui.Form) (page.Done, error) {
		operator, err := c.Control.AcceptInvitation(v, v.Param("link"), form.Get("email"), form.Get("password"))
		if err != nil {
			return page.Done{}, err
		}
		return v.SignedIn(c.Auth.StartSession(v, operator))
	}}, err
}
