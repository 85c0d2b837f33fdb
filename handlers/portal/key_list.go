package portal

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) listKeys(req *page.Request) (page.List, error) {
	account, err := p.selectSubject(req)
	if err != nil {
		return page.List{}, err
	}
	keys, err := req.Keys(account)
	if err != nil {
		return page.List{}, err
	}
	count, err := p.Report.KeyCount(req, account)
	return page.List{Listing: keys.Listing, View: portalui.KeyList(req.Layout, keys, count)}, err
}
