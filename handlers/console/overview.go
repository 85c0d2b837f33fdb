package console

import (
	"time"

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
	if view.Overview, err = c.Report.Overview(req, req.Actor, time.Hour); err != nil {
		return nil, err
	}
	view.Exploration, err = req.Explore(everyone)
	return view.Page(), err
}
