package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) createPortalLink(req *page.Request) (page.Result, error) {
	link, err := c.Control.PortalLink(req, req.Actor, req.Param("account"), "")
	return page.Result{SecretPage: &ui.SecretPage{
		Title: "Portal link for " + req.Param("account"), Secret: link.URL(req.PublicURL),
		Advice: "It opens the account's portal once, within 15 minutes. Your own app can make such links through the API.",
		Next:   ui.Link{Label: "Back to the account", URL: returnURL(req, consoleui.UsageTab)},
	}}, err
}
