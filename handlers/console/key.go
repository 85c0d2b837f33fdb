package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) listKeys(v *page.Visit) (templ.Component, error) {
	keys, err := c.Report.Keys(v, v.Actor, v.Listing())
	return consoleui.KeyList(v.Frame, ui.ListingOf(v.URL, v.Listing(), keys), keys.Items), err
}

func showKey(v *page.Visit) (templ.Component, error) {
	activity, err := v.Activity(nameOf(v))
	return consoleui.Key{Frame: v.Frame, Activity: activity}.Page(), err
}
