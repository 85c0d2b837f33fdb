package portal

import (
	"slices"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

var peopleBreadcrumbs = []ui.Link{{Label: "People", URL: portalui.People}}

func (p portal) listPeople(req *page.Request) (templ.Component, error) {
	people, err := p.Report.People(req, req.Actor)
	return portalui.PeopleList(req.Layout, people), err
}

func (p portal) inviteColleague(req *page.Request) (page.FormPage, error) {
	colleague := emailField
	colleague.Autocomplete = ""
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Invite a colleague", Breadcrumbs: peopleBreadcrumbs, Fields: []ui.Field{colleague}, SubmitLabel: "Send the invitation",
			Intro: "They get a link that works for three days. Once they have accepted, they can do all that you can.",
		},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			email, err := p.Control.InviteColleague(req, req.Actor, form.Get(colleague.Name), req.ClientAddress())
			return page.Result{Next: portalui.People, Message: "An invitation is on its way to " + email + "."}, err
		},
	}, nil
}

func (p portal) confirmInvitation(req *page.Request, link model.Link, account *model.Account) page.FormPage {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Join an account", SubmitLabel: "Join and sign in",
			Intro:    link.InvitedBy + " has invited " + link.Email + " to the account " + portalui.AccountLabel(account) + ".",
			Footnote: "You will be able to manage its keys, and will get its alerts by email.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) {
			if err := p.Control.JoinAccount(req, req.Param("link")); err != nil {
				return page.Result{}, err
			}
			session, err := p.Auth.StartCustomerSession(req, account.ID, link.Email)
			return page.Result{Next: portalui.Home, Session: session, Message: "You have joined the account."}, err
		},
	}
}

func (p portal) removeColleague(req *page.Request) (page.FormPage, error) {
	people, err := p.Report.People(req, req.Actor)
	if err != nil {
		return page.FormPage{}, err
	}
	i := slices.IndexFunc(people, func(person model.Person) bool { return person.Email == req.Query("email") })
	if i < 0 {
		return page.FormPage{}, model.NewError(model.ErrNotFound, "that email address is not a member of this account")
	}
	email := people[i].Email
	spec := ui.FormSpec{
		Title: "Remove a colleague", Breadcrumbs: peopleBreadcrumbs, SubmitLabel: "Remove", Danger: true,
		Intro:    email + " will be signed out at once and get no more alerts. The invitations that they sent will stop working.",
		Footnote: "Keys keep working. Rotate any whose secret they know.",
	}
	if !people[i].InvitedUntil.IsZero() {
		spec.Intro, spec.Footnote = "The invitation of "+email+" will stop working.", ""
	}
	return page.FormPage{FormSpec: spec, OnSubmit: func(*ui.Form) (page.Result, error) {
		return page.Result{Next: portalui.People, Message: email + " was removed."}, p.Control.RemoveColleague(req, req.Actor, email)
	}}, nil
}

func (p portal) setAlerts(req *page.Request) (page.Result, error) {
	subscribe := req.Form.Checked(portalui.SubscribeField)
	message := "You have turned your alerts off."
	if subscribe {
		message = "You have turned your alerts on."
	}
	return page.Result{Next: portalui.People, Message: message}, p.Control.SetSubscribed(req, req.Actor, subscribe)
}
