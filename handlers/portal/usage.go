package portal

import (
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func showUsage(req *page.Request) (templ.Component, error) {
	activity, err := req.Activity(subjectName(req))
	return portalui.Usage{Layout: req.Layout, Activity: activity}.Page(), err
}

func exportUsage(req *page.Request) error {
	return req.DownloadUsageCSV(subjectName(req))
}

func listCredits(req *page.Request) (templ.Component, error) {
	return req.CreditList(req.Actor.ScopeName.Account, []ui.Link{{Label: "Usage", URL: portalui.Home}})
}

func (p portal) listKeys(req *page.Request) (templ.Component, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	keys, err := p.Report.KeysOf(req, account, 24*time.Hour, req.ListParams())
	if err != nil {
		return nil, err
	}
	count, err := p.Report.KeyCount(req, account)
	if err != nil {
		return nil, err
	}
	currency, err := p.Report.Currency(req)
	return portalui.KeyList(req.Layout, ui.NewListing(req.URL, req.ListParams(), keys), keys.Items, count, currency), err
}
