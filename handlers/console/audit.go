package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listAuditLog(req *page.Request) (page.List, error) {
	entries, err := c.Report.AuditLog(req, req.Actor, req.ListParams())
	return page.NewList(req, entries, consoleui.AuditLog), err
}
