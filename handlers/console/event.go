package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listEvents(v *page.Visit) (page.List, error) {
	events, err := c.Report.Events(v, v.Actor, "", v.Listing())
	listing := ui.ListingOf(v.URL, v.Listing(), events)
	return page.List{Listing: listing, View: consoleui.EventList(v.Frame, listing, events.Items)}, err
}
