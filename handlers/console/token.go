package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var tokenTrail = []ui.Link{{Label: "Tokens", URL: consoleui.Tokens}}

func (c console) listTokens(v *page.Visit) (templ.Component, error) {
	tokens, err := c.Report.Tokens(v, v.Actor, v.Listing())
	return page.ListOf(v, tokens, consoleui.TokenList).View, err
}

func (c console) createToken(v *page.Visit) (page.Task, error) {
	return page.Task{
		Task: ui.Task{Title: "New token", Trail: tokenTrail, Submit: "Create the token", Fields: []ui.Field{
			{Name: "name", Label: "Name", Placeholder: "backend", Help: "The audit log shows it.", Focus: true},
			{Name: "role", Label: "Role", Kind: ui.Select, Options: []ui.Option{
				{Value: "check", Label: "check: makes checks, and nothing else"},
				{Value: "viewer", Label: "viewer: reads everything"},
				{Value: "admin", Label: "admin: changes everything"},
			}},
		}},
		Unique: "name",
		Run: func(form *ui.Form) (page.Done, error) {
			token, secret, err := c.Control.CreateToken(v, v.Actor, form.Get("name"), model.Role(form.Get("role")))
			return page.Done{Reveal: &ui.Revelation{
				Title: "The token " + token.Name + " is ready", Advice: "Send it as a bearer token.", Secret: secret,
				Next: ui.Link{Label: "Back to the tokens", URL: consoleui.Tokens},
			}}, err
		},
	}, nil
}

func (c console) deleteToken(v *page.Visit) (page.Task, error) {
	token, err := c.Report.Token(v, v.Actor, v.Param("token"))
	return page.Task{
		Task: ui.Task{
			Title: "Delete the token", Trail: tokenTrail, Submit: "Delete " + token.Name, Danger: true,
			Intro: "Programs that send it will be refused within a second. The links that it made will stop working, and the portal sessions that they opened will end.",
		},
		TargetID: token.Hash.String(),
		Run: func(*ui.Form) (page.Done, error) {
			return page.Done{Next: consoleui.Tokens, Message: "The token is deleted."}, c.Control.DeleteToken(v, v.Actor, token.Name)
		},
	}, err
}
