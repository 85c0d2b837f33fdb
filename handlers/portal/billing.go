package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) showBilling(req *page.Request) (templ.Component, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	if err := req.SelectRange(account, report.ThisPeriod); err != nil {
		return nil, err
	}
	summary, err := req.Summary(account)
	if err != nil {
		return nil, err
	}
	statements, err := req.Statements(account)
	return portalui.BillingPage(req.Layout, summary, statements), err
}
