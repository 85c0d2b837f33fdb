package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listEvents(req *page.Request) (page.List, error) {
	events, err := c.Report.Events(req, req.Actor, "", req.ListParams())
	return page.NewList(req, events, consoleui.EventList), err
}
