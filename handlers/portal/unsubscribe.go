package portal

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) showSubscription(req *page.Request) (templ.Component, error) {
	account, person, err := p.Auth.Subscriber(req, req.Param("token"))
	return portalui.Subscription(req.Layout, &account, person), err
}

// setSubscription also answers a mail program's one-click POST, which RFC 8058 forbids it to redirect.
func (p portal) setSubscription(req *page.Request) error {
	if err := p.Auth.SetSubscribed(req, req.Param("token"), req.Form.Checked(portalui.SubscribeField)); err != nil {
		return err
	}
	view, err := p.showSubscription(req)
	if err != nil {
		return err
	}
	return req.Render(http.StatusOK, view)
}
