package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listBilling(req *page.Request) (page.List, error) {
	period, err := model.ParseBillingChoice(req.Query("period"))
	if err != nil {
		return page.List{}, err
	}
	accounts, err := c.Report.BillingPage(req, req.Actor, period, req.ListParams())
	if err != nil {
		return page.List{}, err
	}
	labels, err := c.Report.BilledLabels(req, req.Actor)
	return page.NewList(req, accounts, func(layout ui.Layout, listing ui.Listing, rows []report.AccountStatements) templ.Component {
		return consoleui.Bill{Layout: layout, Listing: listing, Now: c.Report.Now(), Period: period, Accounts: rows, Labels: labels}.Page()
	}), err
}

func (c console) exportBilling(req *page.Request) error {
	billing, err := c.Report.Billing(req, req.Actor, req.Query("period"), req.Query("by"))
	if err != nil {
		return err
	}
	file, err := download.Billing(billing, req.Query("format"))
	if err == nil {
		req.Download(file)
	}
	return err
}
