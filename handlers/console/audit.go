package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) auditLog(v *page.Visit) (templ.Component, error) {
	entries, err := c.Report.AuditLog(v, v.Actor, v.Listing())
	return consoleui.AuditLog(v.Frame, ui.ListingOf(v.URL, v.Listing(), entries), entries.Items), err
}
