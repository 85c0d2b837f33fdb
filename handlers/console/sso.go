package console

import (
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/sso"
	"github.com/quotaline/quotaline/web/ui"
)

var errSSOOff = model.NewError(model.ErrNotFound, "single sign-on is not set up on this server")

// attemptCookie names the cookie by its attempt's state, so that several tabs can sign in at once.
func attemptCookie(state string) string {
	return fmt.Sprintf("sso_%.12s", model.HashOf(state))
}

// beginSSO is reached by a link, because the content security policy would block a form's redirect to the provider.
func (c console) beginSSO(req *page.Request) error {
	if c.Auth.SSO == nil {
		return errSSOOff
	}
	attempt, providerURL, err := c.Auth.BeginSSO(req, req.ClientAddress())
	if err != nil {
		return err
	}
	req.SetCookie(attemptCookie(attempt.State()), string(attempt)+" "+req.SafeURL(req.Query("next")), model.ForSSO.Lifetime())
	return req.Respond(page.Result{Next: providerURL})
}

func (c console) finishSSO(req *page.Request) error {
	if c.Auth.SSO == nil {
		return errSSOOff
	}
	callback := sso.Callback{State: req.Query("state"), Code: req.Query("code"), Error: req.Query("error")}
	attempt, next, _ := strings.Cut(req.TakeCookie(attemptCookie(callback.State)), " ")
	session, err := c.ssoSession(req, sso.Attempt(attempt), callback)
	if err != nil {
		// The link does not lead to the sign-in page, because a browser that reloaded the callback is already signed in.
		return page.WithRemedy(err, "Single sign-on did not complete", ui.Link{Label: "Back to the console", URL: req.SafeURL(next)})
	}
	return req.Respond(page.Result{Next: req.SafeURL(next), Session: session})
}

func (c console) ssoSession(req *page.Request, attempt sso.Attempt, callback sso.Callback) (string, error) {
	identity, err := c.Auth.FinishSSO(req, attempt, callback)
	if err != nil {
		return "", err
	}
	operator, err := c.Control.AdmitOperator(req, identity)
	if err != nil {
		return "", err
	}
	return c.Auth.StartSSOSession(req, operator)
}
