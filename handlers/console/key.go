package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) showKey(req *page.Request) (templ.Component, error) {
	subject, err := c.selectSubject(req)
	if err != nil {
		return nil, err
	}
	activity, err := req.Activity(subject)
	if err != nil {
		return nil, err
	}
	exploration, err := req.Explore(subject)
	return consoleui.Key{Layout: req.Layout, Activity: activity, Exploration: exploration}.Page(), err
}
