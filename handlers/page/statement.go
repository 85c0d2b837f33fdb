package page

import (
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Statements loads an account's billing periods, and selects the one that the address names.
func (req *Request) Statements(account report.Subject) (ui.Statements, error) {
	all, err := req.site.Report.Statements(req, account)
	if err == nil && len(all) == 0 { // Another instance, whose clock is ahead, has just created the account.
		err = model.NewError(model.ErrNotFound, "the first billing period has not started yet")
	}
	return ui.Statements{Layout: req.Layout, All: all}, err
}
