package portal

import (
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func showUsage(v *page.Visit) (templ.Component, error) {
	activity, err := v.Activity(nameOf(v))
	return portalui.Usage{Frame: v.Frame, Activity: activity}.Page(), err
}

func exportUsage(v *page.Visit) error {
	return v.SendCSV(nameOf(v))
}

func (p portal) listKeys(v *page.Visit) (templ.Component, error) {
	account, err := p.Report.Subject(v, v.Actor, nameOf(v))
	if err != nil {
		return nil, err
	}
	keys, err := p.Report.KeysOf(v, account, 24*time.Hour, v.Listing())
	if err != nil {
		return nil, err
	}
	places, err := p.Report.KeyCount(v, account)
	return portalui.KeyList(v.Frame, ui.ListingOf(v.URL, v.Listing(), keys), keys.Items, places), err
}
