package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func (p portal) listEvents(v *page.Visit) (templ.Component, error) {
	events, err := p.Report.Events(v, v.Actor, v.Actor.Owns.Account, v.Listing())
	return portalui.EventList(v.Frame, ui.ListingOf(v.URL, v.Listing(), events), events.Items), err
}
