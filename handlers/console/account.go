package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listAccounts(v *page.Visit) (page.List, error) {
	accounts, err := c.Report.Accounts(v, v.Actor, v.Listing())
	return page.ListOf(v, accounts, consoleui.AccountList), err
}

func (c console) showAccount(v *page.Visit) (templ.Component, error) {
	activity, err := v.Activity(nameOf(v))
	view := consoleui.Account{Frame: v.Frame, Activity: activity}
	if err == nil && len(activity.Meters.Shadows) > 0 {
		view.Shadowed, err = c.Report.ShadowHistory(v, v.Actor, activity.Subject, activity.History)
	}
	return view.Page(), err
}

func exportUsage(v *page.Visit) error {
	return v.SendCSV(nameOf(v))
}

func (c console) portalLink(v *page.Visit) (page.Done, error) {
	link, err := c.Control.PortalLink(v, v.Actor, v.Param("account"), "")
	return page.Done{Reveal: &ui.Revelation{
		Title: "Portal link for " + v.Param("account"), Secret: link.URL(v.PublicURL),
		Advice: "It opens the account's portal once, within 15 minutes. Your own app can make such links through the API.",
		Next:   ui.Link{Label: "Back to the account", URL: consoleui.AccountURL(v.Param("account"))},
	}}, err
}
