package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
)

func listAccounts(req *page.Request) (page.List, error) {
	if err := req.SelectRange(report.Subject{}, report.Last24Hours); err != nil {
		return page.List{}, err
	}
	accounts, err := req.Accounts()
	return page.List{Listing: accounts.Listing, View: consoleui.AccountList(req.Layout, accounts)}, err
}

func (c console) listKeys(req *page.Request) (page.List, error) {
	everyone, err := c.Report.Everyone(req.Actor)
	if err != nil {
		return page.List{}, err
	}
	if err := req.SelectRange(everyone, report.Last24Hours); err != nil {
		return page.List{}, err
	}
	keys, err := req.Keys(everyone)
	return page.List{Listing: keys.Listing, View: consoleui.KeyList(req.Layout, keys)}, err
}
