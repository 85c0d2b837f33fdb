package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) listEvents(req *page.Request) (templ.Component, error) {
	events, err := p.Report.Events(req, req.Actor, req.Actor.ScopeName.Account, req.ListParams())
	return page.NewList(req, events, portalui.EventList).View, err
}
