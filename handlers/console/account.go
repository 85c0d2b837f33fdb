package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listAccounts(req *page.Request) (page.List, error) {
	accounts, err := c.Report.Accounts(req, req.Actor, req.ListParams())
	return page.NewList(req, accounts, consoleui.AccountList), err
}

func (c console) showAccount(req *page.Request) (templ.Component, error) {
	activity, err := req.Activity(subjectName(req))
	view := consoleui.Account{Layout: req.Layout, Activity: activity}
	if err == nil && len(activity.Meters.Shadows) > 0 {
		view.ShadowHistory, err = c.Report.ShadowHistory(req, req.Actor, activity.Subject, activity.History)
	}
	return view.Page(), err
}

func exportUsage(req *page.Request) error {
	return req.DownloadUsageCSV(subjectName(req))
}

func (c console) createPortalLink(req *page.Request) (page.Result, error) {
	link, err := c.Control.PortalLink(req, req.Actor, req.Param("account"), "")
	return page.Result{SecretPage: &ui.SecretPage{
		Title: "Portal link for " + req.Param("account"), Secret: link.URL(req.PublicURL),
		Advice: "It opens the account's portal once, within 15 minutes. Your own app can make such links through the API.",
		Next:   ui.Link{Label: "Back to the account", URL: consoleui.AccountURL(req.Param("account"))},
	}}, err
}
