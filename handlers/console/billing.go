package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) showBilling(req *page.Request) (templ.Component, error) {
	labels, err := c.Report.BilledLabels(req, req.Actor)
	return consoleui.BillingExport(req.Layout, c.Report.Now(), labels), err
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
