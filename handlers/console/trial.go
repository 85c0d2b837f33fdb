package console

import (
	"cmp"
	"net/http"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// openTrial shows the form, and runs the trial at once if the query describes a check.
func (c console) openTrial(req *page.Request) error {
	form := &ui.Form{Values: req.URL.Query()}
	if len(form.Values) == 0 {
		return req.Render(http.StatusOK, consoleui.Trial(req.Layout, form, nil))
	}
	return c.runTrial(req, form)
}

func (c console) submitTrial(req *page.Request) error {
	return c.runTrial(req, req.Form)
}

// runTrial does a dry run of a check. The subject may be a key's secret, so it is replaced with the
// key's name before the form is rendered.
func (c console) runTrial(req *page.Request, form *ui.Form) error {
	result, name, err := c.Report.TryNameOrSecret(req, req.Actor, report.Trial{
		Subject: form.Get("subject"), Route: form.Get("route"), Cost: form.Get("cost"),
		Units: form.Get("units"), Labels: form.Get("labels"), User: form.Get("user"), IP: form.Get("ip"), Origin: form.Get("origin"),
	})
	form.Set("subject", name)
	form.Set("user", cmp.Or(result.User, form.Get("user")))
	form.Truncate()
	if err != nil {
		return req.Render(req.AddFormError(form, err, ""), consoleui.Trial(req.Layout, form, nil))
	}
	return req.Render(http.StatusOK, consoleui.Trial(req.Layout, form, &result))
}
