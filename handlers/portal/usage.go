package portal

import (
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func (p portal) showUsage(req *page.Request) (templ.Component, error) {
	subject, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	if err := req.SelectRange(subject, report.ThisPeriod); err != nil {
		return nil, err
	}
	activity, err := req.Activity(subject)
	if err != nil {
		return nil, err
	}
	exploration, err := req.Explore(subject)
	return portalui.Usage{Layout: req.Layout, Activity: activity, Exploration: exploration}.Page(), err
}

func (p portal) exportUsage(req *page.Request) error {
	subject, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return err
	}
	return req.DownloadUsageCSV(subject)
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
