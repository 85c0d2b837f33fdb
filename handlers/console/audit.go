package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) auditLog(v *page.Visit) (page.List, error) {
	entries, err := c.Report.AuditLog(v, v.Actor, v.Listing())
	return page.ListOf(v, entries, consoleui.AuditLog), err
}
