package console

import (
	"net/http"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) try(v *page.Visit) error {
	form := &ui.Form{Values: v.URL.Query()}
	if len(form.Values) == 0 {
		return v.Render(http.StatusOK, consoleui.Trial(v.Frame, form, nil))
	}
	verdict, err := c.Report.Try(v, v.Actor, report.Trial{
		Subject: form.Get("subject"), Route: form.Get("route"), Cost: form.Get("cost"),
		Units: form.Get("units"), User: form.Get("user"), IP: form.Get("ip"),
	})
	if err != nil {
		return v.Render(v.Note(form, err, ""), consoleui.Trial(v.Frame, form, nil))
	}
	return v.Render(http.StatusOK, consoleui.Trial(v.Frame, form, &verdict))
}
