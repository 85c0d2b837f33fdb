package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listKeys(v *page.Visit) (page.List, error) {
	keys, err := c.Report.Keys(v, v.Actor, v.Listing())
	return page.ListOf(v, keys, consoleui.KeyList), err
}

func showKey(v *page.Visit) (templ.Component, error) {
	activity, err := v.Activity(nameOf(v))
	return consoleui.Key{Frame: v.Frame, Activity: activity}.Page(), err
}
