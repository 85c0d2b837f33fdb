package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func (p portal) showUsage(req *page.Request) (templ.Component, error) {
	subject, err := p.subjectInRange(req)
	if err != nil {
		return nil, err
	}
	exploration, err := req.Explore(subject)
	return portalui.Usage(req.Layout, subject, exploration), err
}

func (p portal) exportUsage(req *page.Request) error {
	subject, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return err
	}
	return req.DownloadUsageCSV(subject)
}

func listCredits(req *page.Request) (templ.Component, error) {
	return req.CreditList(req.Actor.ScopeName.Account, []ui.Link{{Label: "Overview", URL: portalui.Home}})
}
