package console

import (
	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (c console) showGatewaySetup(req *page.Request) (templ.Component, error) {
	return consoleui.GatewaySetup(req.Layout, c.TrustedProxies), nil
}
