package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listEvents(v *page.Visit) (page.List, error) {
	events, err := c.Report.Events(v, v.Actor, "", v.Listing())
	return page.ListOf(v, events, consoleui.EventList), err
}
