package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) showAccount(req *page.Request) (templ.Component, error) {
	subject, err := c.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	if err := req.SelectRange(subject, report.Last24Hours); err != nil {
		return nil, err
	}
	activity, err := req.Activity(subject)
	if err != nil {
		return nil, err
	}
	exploration, err := req.Explore(subject)
	view := consoleui.Account{Layout: req.Layout, Activity: activity, Exploration: exploration}
	if err == nil && len(activity.Meters.Shadows) > 0 {
		view.ShadowUsage, err = c.Report.History(req, subject, c.Report.InOneGrain(subject, req.Range.Period), report.Breakdown{DayZone: req.Range.Zone})
		if err == nil {
			view.ShadowHistory, err = c.Report.ShadowHistory(req, req.Actor, subject, view.ShadowUsage)
		}
	}
	return view.Page(), err
}

func (c console) createPortalLink(req *page.Request) (page.Result, error) {
	link, err := c.Control.PortalLink(req, req.Actor, req.Param("account"), "")
	return page.Result{SecretPage: &ui.SecretPage{
		Title: "Portal link for " + req.Param("account"), Secret: link.URL(req.PublicURL),
		Advice: "It opens the account's portal once, within 15 minutes. Your own app can make such links through the API.",
		Next:   ui.Link{Label: "Back to the account", URL: consoleui.AccountURL(req.Param("account"))},
	}}, err
}
