package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) showOverview(req *page.Request) (templ.Component, error) {
	everyone, err := c.Report.Everyone(req.Actor)
	if err != nil {
		return nil, err
	}
	if err := req.SelectRange(everyone, report.Last24Hours); err != nil {
		return nil, err
	}
	view := consoleui.Overview{Layout: req.Layout}
	view.Status, err = c.Report.Status(req, req.Actor)
	if err != nil {
		return nil, err
	}
	view.Progress, err = c.Report.SetupProgress(req, req.Actor)
	if err == nil && !view.Progress.HasPlan && req.IsAdmin() {
		view.Templates, err = c.templateCards(req)
	}
	if err == nil && view.Progress.HasUsage {
		view.Exploration, err = req.Explore(everyone)
	}
	return view.Page(), err
}
