package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) overview(v *page.Visit) (templ.Component, error) {
	overview, err := c.Report.Overview(v, v.Actor, ui.RangeOf(v.URL).Length)
	return consoleui.Overview{Frame: v.Frame, Overview: overview}.Page(), err
}
