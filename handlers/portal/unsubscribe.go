package portal

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/portalui"
)

func (p portal) subscription(req *page.Request) (portalui.Subscription, error) {
	account, email, err := p.Auth.Subscriber(req, req.Param("token"))
	return portalui.Subscription{Layout: req.Layout, Account: &account, Email: email}, err
}

func (p portal) askToUnsubscribe(req *page.Request) (templ.Component, error) {
	subscription, err := p.subscription(req)
	return subscription.Question(), err
}

// unsubscribe also answers a mail program's one-click POST, which RFC 8058 forbids it to redirect.
func (p portal) unsubscribe(req *page.Request) error {
	subscription, err := p.subscription(req)
	if err != nil {
		return err
	}
	resubscribe, view := req.Form.Checked(portalui.ResubscribeField), subscription.Unsubscribed()
	if resubscribe {
		view = subscription.Resubscribed()
	}
	if err := p.Auth.SetSubscribed(req, req.Param("token"), resubscribe); err != nil {
		return err
	}
	return req.Render(http.StatusOK, view)
}
