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
	operatorBreadcrumbs = []ui.Link{{Label: "Operators", URL: consoleui.Operators}}
	roleField           = ui.Field{Name: "role", Label: "Role", Kind: ui.Select, Options: []ui.Option{
		{Value: "viewer", Label: "viewer: sees everything"}, {Value: "admin", Label: "admin: changes everything"},
	}}
)

func (c console) listOperators(req *page.Request) (templ.Component, error) {
	operators, err := c.Report.Operators(req, req.Actor, req.ListParams())
	if err != nil {
		return nil, err
	}
	lapsed, err := c.Report.LapsedInvitations(req, req.Actor, operators.Items)
	listing := ui.NewListing(req.URL, req.ListParams(), operators)
	return consoleui.OperatorList(req.Layout, listing, operators.Items, lapsed, !c.Auth.Passwords.Off), err
}

func (c console) operatorLinkResult(email string, link model.Link) page.Result {
	advice := "Send it to them yourself. "
	if c.Auth.SendsMail {
		advice = "A link is on its way to them by mail, so you need this one only if that does not arrive. "
	}
	switch {
	case c.Auth.Passwords.Off:
		advice += "It leads to single sign-on. The invitation lasts three days."
	case c.Auth.SSO != nil:
		advice += "It sets their password, once, within three days. They can use single sign-on instead."
	default:
		advice += "It sets their password, once, within three days."
	}
	return page.Result{SecretPage: &ui.SecretPage{
		Title: "A link for " + email, Secret: link.URL(c.PublicURL), Advice: advice,
		Next: ui.Link{Label: "Back to the operators", URL: consoleui.Operators},
	}}
}

func (c console) inviteOperator(req *page.Request) (page.FormPage, error) {
	inviteeEmail := emailField
	inviteeEmail.Autocomplete = ""
	return page.FormPage{
		FormSpec:    ui.FormSpec{Title: "Invite an operator", Breadcrumbs: operatorBreadcrumbs, Fields: []ui.Field{inviteeEmail, roleField}, SubmitLabel: "Create the invitation"},
		UniqueField: "email",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			link, err := c.Control.InviteOperator(req, req.Actor, form.Get("email"), model.Role(form.Get("role")))
			return c.operatorLinkResult(form.Get("email"), link), err
		},
	}, nil
}

func (c console) createPasswordLink(req *page.Request) (page.Result, error) {
	link, err := c.Control.PasswordLink(req, req.Actor, req.Query("email"))
	return c.operatorLinkResult(req.Query("email"), link), err
}

func (c console) changeRole(req *page.Request) (page.FormPage, error) {
	operator, err := c.Report.Operator(req, req.Actor, req.Query("email"))
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Role of " + operator.Email, Breadcrumbs: operatorBreadcrumbs, Fields: []ui.Field{roleField}, SubmitLabel: "Save",
			Footnote: "When an admin becomes a viewer, the password and portal links that they made stop working.",
		},
		Initial: url.Values{"role": {string(operator.Role)}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			_, err := c.Control.SetOperatorRole(req, req.Actor, operator.Email, model.Role(form.Get("role")))
			return page.Result{Next: consoleui.Operators, Message: "The role was saved."}, err
		},
	}, err
}

func (c console) removeOperator(req *page.Request) (page.FormPage, error) {
	operator, err := c.Report.Operator(req, req.Actor, req.Query("email"))
	var footnote string
	if operator.RoleFromGroup {
		footnote = "They can sign in again for as long as they are in their group at the identity provider."
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Remove the operator", Breadcrumbs: operatorBreadcrumbs, SubmitLabel: "Remove", Danger: true, Footnote: footnote,
			Intro: operator.Email + " will be signed out at once, and the password and portal links that they made will stop working. The tokens that they made keep working.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return page.Result{Next: consoleui.Operators, Message: "The operator was removed."}, c.Control.DeleteOperator(req, req.Actor, operator.Email)
		},
	}, err
}
