package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

var (
	emailField = ui.Field{Name: "email", Label: "Email address", Kind: "email", Autocomplete: "email", Autofocus: true}
	keyField   = ui.Field{Name: "key", Label: "API key", Kind: ui.Password, Autofocus: true}
)

// nextCookie keeps the page that a visitor wanted while they fetch their link.
const nextCookie = "next"

// signIn asks for an email address if the server sends mail, and otherwise for a key. It accepts a key either way.
func (p portal) signIn(req *page.Request) (page.FormPage, error) {
	if !p.Auth.SendsMail || req.Query("with") == portalui.WithKey || (req.Form != nil && req.Form.Has(keyField.Name)) {
		return p.signInWithKey(req), nil
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Sign in", Intro: "We will email you a link that signs you in.", Fields: []ui.Field{emailField}, SubmitLabel: "Email me a link",
			Below: portalui.SignInAlternatives(false, p.Auth.IsSignUpOpen()),
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			email, err := p.Auth.MailLink(req, model.ForSignIn, form.Get(emailField.Name), req.ClientAddress())
			req.SetCookie(nextCookie, req.SafeURL(req.Query("next")), model.ForSignIn.Lifetime())
			return page.Result{Next: portalui.LinkSent, Message: "If " + email + " has an account, a link is on its way there."}, err
		},
	}, nil
}

func (p portal) signInWithKey(req *page.Request) page.FormPage {
	spec := ui.FormSpec{
		Title: "See your usage", Intro: "Paste an API key to see its limits, its usage and why requests were rate limited.", SubmitLabel: "Show the usage",
		Fields: []ui.Field{keyField},
	}
	if p.Auth.SendsMail {
		spec.Below = portalui.SignInAlternatives(true, p.Auth.IsSignUpOpen())
	} else {
		spec.Footnote = "To manage keys or change plan, come here through the link in your account."
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(form *ui.Form) (page.Result, error) {
		session, err := p.Auth.SignInWithKey(req, form.Get(keyField.Name), req.ClientAddress())
		return page.Result{Next: portalui.Home, Session: session}, err // a key holder can see no other page
	}}
}

func (p portal) showLinkSent(req *page.Request) (templ.Component, error) {
	switch {
	case !p.Auth.SendsMail:
		return nil, model.ErrMailOff
	case req.Query("to") == "sign-up":
		return portalui.LinkSentPage(req.Layout, portalui.SignUp), nil
	}
	return portalui.LinkSentPage(req.Layout, portalui.SignIn), nil
}

// confirmLink is the page behind a mailed link. Only pressing its button redeems the link. Unlike a portal
// link's page, it never submits its form automatically, because some mail scanners run scripts.
func (p portal) confirmLink(req *page.Request) (page.FormPage, error) {
	link, err := p.Auth.MailedLink(req, req.Param("link"))
	switch {
	case err != nil:
		// The portal's first page asks for an email address only if the browser is not signed in.
		return page.FormPage{}, page.WithRemedy(err, "This link does not work", ui.Link{Label: "Go to the portal", URL: portalui.Home})
	case link.Purpose == model.ForColleague:
		return p.confirmInvitation(req, link.Link, &link.Accounts[0]), nil
	case len(link.Accounts) == 0:
		return p.confirmSignUp(req, link.Email)
	}
	return p.confirmSignIn(req, link.Email, link.Accounts), nil
}

func (p portal) confirmSignIn(req *page.Request, email string, accounts []model.Account) page.FormPage {
	choice := newAccountChoice(accounts, req.SafeURL(req.Cookie(nextCookie)))
	spec := ui.FormSpec{Title: "Sign in", Intro: "You will sign in as " + email + ".", SubmitLabel: "Sign in"}
	if len(accounts) > 1 {
		spec.Title = "Choose an account"
		spec.Intro = email + " has " + ui.Count(int64(len(accounts)), "account") + "."
		spec.Fields = []ui.Field{choice.field()}
	}
	return page.FormPage{FormSpec: spec, Initial: choice.initial(), OnSubmit: func(form *ui.Form) (page.Result, error) {
		accountID, next := choice.chosen(form)
		session, err := p.Auth.SignInByLink(req, req.Param("link"), accountID)
		req.TakeCookie(nextCookie)
		return page.Result{Next: next, Session: session}, err
	}}
}
