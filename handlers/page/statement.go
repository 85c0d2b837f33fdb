package page

import (
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Statements loads an account's billing periods, and selects the one that the address names.
func (req *Request) Statements(account report.Subject) (ui.Statements, error) {
	all, err := req.site.Report.Statements(req, account)
	return ui.Statements{Layout: req.Layout, All: all}, err
}
