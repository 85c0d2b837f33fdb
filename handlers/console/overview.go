package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) overview(v *page.Visit) (page.LiveView, error) {
	overview, err := c.Report.Overview(v, v.Actor, ui.RangeOf(v.URL).Length)
	return consoleui.Overview{Frame: v.Frame, Overview: overview}, err
}
