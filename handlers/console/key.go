package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) listKeys(req *page.Request) (page.List, error) {
	keys, err := c.Report.Keys(req, req.Actor, req.ListParams())
	return page.NewList(req, keys, consoleui.KeyList), err
}

func showKey(req *page.Request) (templ.Component, error) {
	activity, err := req.Activity(subjectName(req))
	return consoleui.Key{Layout: req.Layout, Activity: activity}.Page(), err
}
