package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) auditLog(v *page.Visit) (page.List, error) {
	entries, err := c.Report.AuditLog(v, v.Actor, v.Listing())
	listing := ui.ListingOf(v.URL, v.Listing(), entries)
	return page.List{Listing: listing, View: consoleui.AuditLog(v.Frame, listing, entries.Items)}, err
}
