package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

var termsField = ui.Field{Name: "terms", Label: "I accept the terms of service", Kind: ui.Checkbox}

func (p portal) signUp(req *page.Request) (page.FormPage, error) {
	if !p.Auth.IsSignUpOpen() {
		return page.FormPage{}, model.ErrSignUpClosed
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Sign up", Intro: "We will email you a link that creates your account. There is no password to choose.",
			Fields: []ui.Field{emailField}, SubmitLabel: "Email me a link", Below: portalui.SignUpAlternatives(req.TermsURL),
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			email, err := p.Auth.MailLink(req, model.ForSignUp, form.Get(emailField.Name), req.ClientAddress())
			return page.Result{Next: portalui.LinkSent + "?to=sign-up", Message: "A link is on its way to " + email + "."}, err
		},
	}, nil
}

func (p portal) confirmSignUp(req *page.Request, email string) (page.FormPage, error) {
	if !p.Auth.IsSignUpOpen() {
		return page.FormPage{}, model.ErrSignUpClosed
	}
	spec := ui.FormSpec{Title: "Create your account", Intro: "The account will belong to " + email + ".", SubmitLabel: "Create the account"}
	if req.TermsURL != "" {
		spec.Above, spec.Fields = portalui.Terms(req.TermsURL), []ui.Field{termsField}
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(form *ui.Form) (page.Result, error) {
		var acceptedTerms string
		if form.Checked(termsField.Name) {
			acceptedTerms = req.TermsURL
		}
		account, key, err := p.Control.SignUp(req, req.Param("link"), acceptedTerms)
		if err != nil {
			return page.Result{}, err
		}
		result := page.Result{Next: portalui.Home}
		if key.Secret != "" {
			result.SecretPage = firstKeyPage(req, &account, key.Secret)
		}
		result.Session, err = p.Auth.StartCustomerSession(req, account.ID, email)
		return result, err
	}}, nil
}

func firstKeyPage(req *page.Request, account *model.Account, secret string) *ui.SecretPage {
	return &ui.SecretPage{
		Title: "Your account is ready", Advice: "You are on the plan " + account.Plan + ", and this is your first key.",
		Next: ui.Link{Label: "Go to the overview", URL: portalui.Home},
		Walkthrough: &ui.Walkthrough{
			Key: secret, Snippets: ui.SampleRequest{URL: req.RequestURL(), Header: "X-API-Key", Value: secret}.Snippets(),
			ArrivalURL: portalui.OwnedBy(account.ID, portalui.FirstRequest),
		},
	}
}

// showFirstRequest responds with nothing until the account has had a request.
func (p portal) showFirstRequest(req *page.Request) (templ.Component, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	history, err := p.Report.LastHour(req, account)
	if history.Total() == 0 {
		return templ.NopComponent, err
	}
	return portalui.FirstRequestArrival(history.Tally), err
}
