package console

import (
	"net/http"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// openTrial tries the check that a link describes, if it describes one.
func (c console) openTrial(v *page.Visit) error {
	form := &ui.Form{Values: v.URL.Query()}
	if len(form.Values) == 0 {
		return v.Render(http.StatusOK, consoleui.Trial(v.Frame, form, nil))
	}
	return c.try(v, form)
}

func (c console) sendTrial(v *page.Visit) error {
	return c.try(v, v.Form)
}

// try also takes a key's secret, which must stay out of pages.
func (c console) try(v *page.Visit, form *ui.Form) error {
	verdict, name, err := c.Report.TryPasted(v, v.Actor, report.Trial{
		Subject: form.Get("subject"), Route: form.Get("route"), Cost: form.Get("cost"),
		Units: form.Get("units"), User: form.Get("user"), IP: form.Get("ip"),
	})
	form.Set("subject", name)
	form.Truncate()
	if err != nil {
		return v.Render(v.Note(form, err, ""), consoleui.Trial(v.Frame, form, nil))
	}
	return v.Render(http.StatusOK, consoleui.Trial(v.Frame, form, &verdict))
}
