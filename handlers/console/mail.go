package console

import (
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listMail(req *page.Request) (page.List, error) {
	if !c.Auth.SendsMail {
		return page.List{}, model.ErrMailOff
	}
	messages, err := c.Report.MailLog(req, req.Actor, req.ListParams())
	return page.NewList(req, messages, consoleui.MailLog), err
}

func (c console) testMail(req *page.Request) (page.FormPage, error) {
	if !c.Auth.SendsMail {
		return page.FormPage{}, model.ErrMailOff
	}
	initial := url.Values{}
	if req.Actor.Principal.OperatorID != 0 {
		initial.Set("to", req.Actor.Name)
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Send a test", Breadcrumbs: []ui.Link{{Label: "Mail", URL: consoleui.Mail}}, SubmitLabel: "Send",
			Intro:  "The message has your product's name and logo, and is tried once.",
			Fields: []ui.Field{{Name: "to", Label: "Email address", Kind: "email", Autofocus: true}},
		},
		Initial: initial,
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			_, err := c.Control.TestMail(req, req.Actor, form.Get("to"))
			return page.Result{Next: consoleui.Mail, Message: "You sent a test. Its result shows below."}, err
		},
	}, nil
}
