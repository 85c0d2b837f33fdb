package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) showOverview(req *page.Request) (templ.Component, error) {
	overview, err := c.Report.Overview(req, req.Actor, ui.SelectedRange(req.URL).Length)
	return consoleui.Overview{Layout: req.Layout, Overview: overview}.Page(), err
}
