package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) listEvents(v *page.Visit) (templ.Component, error) {
	events, err := p.Report.Events(v, v.Actor, v.Actor.ScopeName.Account, v.Listing())
	return page.ListOf(v, events, portalui.EventList).View, err
}
