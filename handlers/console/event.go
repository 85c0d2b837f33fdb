package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listEvents(v *page.Visit) (templ.Component, error) {
	events, err := c.Report.Events(v, v.Actor, "", v.Listing())
	return consoleui.EventList(v.Frame, ui.ListingOf(v.URL, v.Listing(), events), events.Items), err
}
