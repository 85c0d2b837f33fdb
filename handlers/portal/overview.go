package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) showOverview(req *page.Request) (templ.Component, error) {
	subject, err := p.selectSubject(req)
	if err != nil {
		return nil, err
	}
	view := portalui.Overview{Layout: req.Layout}
	view.IsSuspended = false // The card at the top reports a suspension, so the layout must not repeat it.
	view.Activity, err = req.Activity(subject)
	if err != nil {
		return nil, err
	}
	if req.Actor.Role == model.RoleCustomer {
		view.Listed, view.Requests, err = p.listedPlansAndRequests(req, subject)
		if err != nil {
			return nil, err
		}
	}
	view.History, err = p.Report.LimitHistory(req, &view.Activity, req.Range, view.Listed)
	return view.Page(), err
}
