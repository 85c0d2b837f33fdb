package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) showBilling(v *page.Visit) (templ.Component, error) {
	return consoleui.BillingExport(v.Frame, c.Report.Now()), nil
}

func (c console) exportBilling(v *page.Visit) error {
	billing, err := c.Report.Billing(v, v.Actor, v.Query("period"))
	if err != nil {
		return err
	}
	file, err := download.Billing(billing, v.Query("format"))
	if err == nil {
		v.Download(file)
	}
	return err
}
