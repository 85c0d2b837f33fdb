package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listKeys(v *page.Visit) (page.List, error) {
	keys, err := c.Report.Keys(v, v.Actor, v.Listing())
	listing := ui.ListingOf(v.URL, v.Listing(), keys)
	return page.List{Listing: listing, View: consoleui.KeyList(v.Frame, listing, keys.Items)}, err
}

func showKey(v *page.Visit) (templ.Component, error) {
	activity, err := v.Activity(nameOf(v))
	return consoleui.Key{Frame: v.Frame, Activity: activity}.Page(), err
}
