package console

import (
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var (
	operatorTrail = []ui.Link{{Label: "Operators", URL: consoleui.Operators}}
	roleField     = ui.Field{Name: "role", Label: "Role", Kind: ui.Select, Options: []ui.Option{
		{Value: "viewer", Label: "viewer: sees everything"}, {Value: "admin", Label: "admin: changes everything"},
	}}
)

func (c console) listOperators(v *page.Visit) (templ.Component, error) {
	operators, err := c.Report.Operators(v, v.Actor, v.Listing())
	return page.ListOf(v, operators, consoleui.OperatorList).View, err
}

func revealLink(v *page.Visit, email string, link model.Link) page.Done {
	return page.Done{Reveal: &ui.Revelation{
		Title: "A link for " + email, Secret: link.URL(v.PublicURL),
		Advice: "Send it to them yourself. It sets their password, once, within three days.",
		Next:   ui.Link{Label: "Back to the operators", URL: consoleui.Operators},
	}}
}

func (c console) invite(v *page.Visit) (page.Task, error) {
	theirEmail := emailField
	theirEmail.Autocomplete = ""
	return page.Task{
		Task:   ui.Task{Title: "Invite an operator", Trail: operatorTrail, Fields: []ui.Field{theirEmail, roleField}, Submit: "Make the invitation"},
		Unique: "email",
		Run: func(form *ui.Form) (page.Done, error) {
			link, err := c.Control.InviteOperator(v, v.Actor, form.Get("email"), model.Role(form.Get("role")))
			return revealLink(v, form.Get("email"), link), err
		},
	}, nil
}

func (c console) passwordLink(v *page.Visit) (page.Done, error) {
	link, err := c.Control.PasswordLink(v, v.Actor, v.Query("email"))
	return revealLink(v, v.Query("email"), link), err
}

func (c console) changeRole(v *page.Visit) (page.Task, error) {
	operator, err := c.Report.Operator(v, v.Actor, v.Query("email"))
	return page.Task{
		Task: ui.Task{
			Title: "Role of " + operator.Email, Trail: operatorTrail, Fields: []ui.Field{roleField}, Submit: "Save",
			Footnote: "When an admin becomes a viewer, the password and portal links that they made stop working.",
		},
		Initial: url.Values{"role": {string(operator.Role)}},
		Run: func(form *ui.Form) (page.Done, error) {
			_, err := c.Control.SetOperatorRole(v, v.Actor, operator.Email, model.Role(form.Get("role")))
			return page.Done{Next: consoleui.Operators, Message: "The role is saved."}, err
		},
	}, err
}

func (c console) removeOperator(v *page.Visit) (page.Task, error) {
	operator, err := c.Report.Operator(v, v.Actor, v.Query("email"))
	return page.Task{
		Task: ui.Task{
			Title: "Remove the operator", Trail: operatorTrail, Submit: "Remove", Danger: true,
			Intro: operator.Email + " will be signed out at once, and the password and portal links that they made will stop working. The tokens that they made go on working.",
		},
		Run: func(*ui.Form) (page.Done, error) {
			return page.Done{Next: consoleui.Operators, Message: "The operator is removed."}, c.Control.DeleteOperator(v, v.Actor, operator.Email)
		},
	}, err
}
