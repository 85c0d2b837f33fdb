package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) showUsage(req *page.Request) (templ.Component, error) {
	subject, err := p.selectSubject(req)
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
