package page

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Statements loads an account's billing periods. The view shows the one that the URL names.
func (req *Request) Statements(account report.Subject) (ui.Statements, error) {
	all, err := req.site.Report.Statements(req, account)
	if err == nil && len(all) == 0 { // Another instance, whose clock is ahead, has just created the account.
		err = model.NewError(model.ErrNotFound, "the first billing period has not started yet")
	}
	return ui.Statements{Layout: req.Layout, All: all}, err
}

// CreditList loads the requested page of an account's credits.
func (req *Request) CreditList(account string, breadcrumbs []ui.Link) (templ.Component, error) {
	credits, err := req.site.Report.Credits(req, req.Actor, account, req.ListParams())
	if err != nil {
		return nil, err
	}
	balance, err := req.site.Report.Balance(req, req.Actor, account)
	return ui.CreditList(req.Layout, breadcrumbs, ui.NewListing(req.URL, req.ListParams(), credits), balance, credits.Items), err
}
