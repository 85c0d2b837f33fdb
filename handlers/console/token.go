package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var tokenBreadcrumbs = []ui.Link{{Label: "Tokens", URL: consoleui.Tokens}}

func (c console) listTokens(req *page.Request) (templ.Component, error) {
	tokens, err := c.Report.Tokens(req, req.Actor, req.ListParams())
	return consoleui.TokenList(req.Layout, ui.NewListing(req.URL, req.ListParams(), tokens), tokens.Items, c.Report.Now()), err
}

func (c console) createToken(req *page.Request) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "New token", Breadcrumbs: tokenBreadcrumbs, SubmitLabel: "Create the token", Fields: []ui.Field{
			{Name: "name", Label: "Name", Placeholder: "backend", Help: "The audit log shows it.", Autofocus: true},
			{Name: "role", Label: "Role", Kind: ui.Select, Options: []ui.Option{
				{Value: "check", Label: "check: can only call /check"},
				{Value: "provision", Label: "provision: checks, and manages accounts and keys"},
				{Value: "viewer", Label: "viewer: reads everything"},
				{Value: "admin", Label: "admin: changes everything"},
			}},
			{Name: "expires_at", Label: "Expires", Kind: ui.DateInput, Optional: true, Help: "It stops working when this day begins, in UTC."},
		}},
		UniqueField: "name",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			input := model.TokenInput{Name: form.Get("name"), Role: model.Role(form.Get("role")), ExpiresAt: model.DateTime(form.Get("expires_at"))}
			token, secret, err := c.Control.CreateToken(req, req.Actor, input)
			return page.Result{SecretPage: &ui.SecretPage{
				Title: "The token " + token.Name + " is ready", Advice: "Send it as a bearer token.", Secret: secret,
				Next: ui.Link{Label: "Back to the tokens", URL: consoleui.Tokens},
			}}, err
		},
	}, nil
}

func (c console) deleteToken(req *page.Request) (page.FormPage, error) {
	token, err := c.Report.Token(req, req.Actor, req.Param("token"))
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Delete the token", Breadcrumbs: tokenBreadcrumbs, SubmitLabel: "Delete " + token.Name, Danger: true,
			Intro: "Programs that send it will be rejected within a second. The links that it made will stop working, and the portal sessions that they opened will end.",
		},
		TargetID: token.Hash.String(),
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return page.Result{Next: consoleui.Tokens, Message: "The token was deleted."}, c.Control.DeleteToken(req, req.Actor, token.Name)
		},
	}, err
}
