package console

import (
	"net/http"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/report"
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

// sendTrial also takes a key's secret, which must stay out of addresses and pages.
func (c console) sendTrial(v *page.Visit) error {
	form := v.Form
	name, known, err := c.Report.KeyBySecret(v, v.Actor, form.Get("subject"))
	if err != nil {
		return err
	} else if known {
		form.Set("subject", name.String())
	}
	return c.try(v, form)
}

func (c console) try(v *page.Visit, form *ui.Form) error {
	verdict, err := c.Report.Try(v, v.Actor, report.Trial{
		Subject: form.Get("subject"), Route: form.Get("route"), Cost: form.Get("cost"),
		Units: form.Get("units"), User: form.Get("user"), IP: form.Get("ip"),
	})
	if err != nil {
		form.Truncate()
		return v.Render(v.Note(form, err, ""), consoleui.Trial(v.Frame, form, nil))
	}
	return v.Render(http.StatusOK, consoleui.Trial(v.Frame, form, &verdict))
}
