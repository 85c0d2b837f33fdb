package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) showOverview(req *page.Request) (templ.Component, error) {
	subject, err := p.subjectInRange(req)
	if err != nil {
		return nil, err
	}
	view := portalui.Overview{Layout: req.Layout}
	view.IsSuspended = false // The page's answer says so instead.
	if view.Activity, err = req.Activity(subject); err != nil {
		return nil, err
	}
	if req.Actor.Role == model.RoleCustomer {
		if view.Listed, view.Requests, err = p.offersAndRequests(req, subject); err != nil {
			return nil, err
		}
	}
	view.History, err = p.Report.LimitHistory(req, &view.Activity, req.Range, view.Listed)
	return view.Page(), err
}

// subjectInRange finds the page's account or key, and selects the page's range, which starts as the billing period.
func (p portal) subjectInRange(req *page.Request) (report.Subject, error) {
	subject, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return subject, err
	}
	return subject, req.SelectRange(subject, report.ThisPeriod)
}
