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

// setSubscription does not redirect, because RFC 8058 forbids that for a mail program's one-click POST.
func (p portal) setSubscription(req *page.Request) error {
	account, person, err := p.Auth.SetSubscribed(req, req.Param("token"), req.Form.Checked(portalui.SubscribeField))
	if err != nil {
		return err
	}
	return req.Render(http.StatusOK, portalui.Subscription(req.Layout, &account, person))
}
