package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) setSuspended(req *page.Request, suspended bool, message string) (page.Result, error) {
	_, _, err := c.Control.UpdateAccount(req, req.Actor, req.Param("account"), model.AccountChange{Suspended: model.Present(suspended)}, "")
	return page.Result{Next: returnURL(req, consoleui.SettingsTab), Message: message}, err
}

func (c console) suspendAccount(req *page.Request, subject report.Subject) (page.FormPage, error) {
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Suspend the account", SubmitLabel: "Suspend " + subject.Account().Name, Danger: true,
			Intro: "Every request with its keys will be rejected with 403 until you lift the suspension. Nothing is deleted.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) { return c.setSuspended(req, true, "") },
	}, nil
}

func (c console) resumeAccount(req *page.Request) (page.Result, error) {
	return c.setSuspended(req, false, "You lifted the suspension.")
}

func (c console) deleteAccount(req *page.Request, subject report.Subject) (page.FormPage, error) {
	name := subject.Account().Name
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Delete the account", SubmitLabel: "Delete " + name, Danger: true,
			Intro: "Its keys stop working, and its usage and billing totals are erased. To stop it for a while, suspend it instead.",
		},
		OnSubmit: func(*ui.Form) (page.Result, error) {
			return page.Result{Next: consoleui.Accounts, Message: "The account " + name + " is deleted."}, c.Control.DeleteAccount(req, req.Actor, name, "")
		},
	}, nil
}
