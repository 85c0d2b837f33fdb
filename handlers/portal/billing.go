package portal

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func (p portal) showBilling(req *page.Request) (templ.Component, error) {
	account, err := p.selectSubject(req)
	if err != nil {
		return nil, err
	}
	summary, err := req.Summary(account)
	if err != nil {
		return nil, err
	}
	statements, err := req.Statements(account)
	return portalui.BillingPage(req.Layout, summary, statements), err
}

func listCredits(req *page.Request) (templ.Component, error) {
	return req.CreditList(req.Actor.ScopeName.Account, []ui.Link{{Label: "Overview", URL: portalui.Home}})
}
