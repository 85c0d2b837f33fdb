package console

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func openSearch(req *page.Request) (templ.Component, error) {
	return consoleui.SearchPage(req.Layout, "", report.SearchResults{}), nil
}

// search answers the search page and the dialog. It is a POST, because the text may be a secret.
func (c console) search(req *page.Request) error {
	text := req.Form.Get(ui.PaletteField)
	if err := page.CheckSearch(text); err != nil {
		return err
	}
	results, err := c.Report.Search(req, req.Actor, text)
	if err != nil {
		return err
	}
	if results.Secret != nil {
		text = ""
	}
	return req.Render(http.StatusOK, consoleui.SearchPage(req.Layout, text, results))
}
