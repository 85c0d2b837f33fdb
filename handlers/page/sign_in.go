package page

import (
	"net/http"
	"net/url"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// SignInLink registers the page that redeems a single-use sign-in link.
func (r Routes) SignInLink(purpose model.LinkPurpose) {
	r.Page("/enter/:link", func(req *Request) (templ.Component, error) { return ui.SignInLinkPage(req.Layout), nil })
	r.Action("/enter/:link", func(req *Request) (Result, error) {
		return req.SignInResult(r.site.Auth.RedeemLink(req, req.Param("link"), purpose))
	})
}

// SignInResult returns a result that sets the session cookie and redirects to the "next" parameter.
func (req *Request) SignInResult(session string, err error) (Result, error) {
	return Result{Next: req.SafeURL(req.Query("next")), Session: session}, err
}

// redirectToSignIn redirects to the sign-in page, which afterwards returns to the requested page or to
// the page of the submitted form.
func (req *Request) redirectToSignIn() {
	signIn := req.site.Home + "/sign-in"
	next := req.URL.RequestURI()
	if !req.isGet() {
		next = req.referrer().RequestURI()
		req.SetCookie(flashCookie, "Your session has ended, so nothing was changed. Sign in to continue.", time.Minute)
	}
	if req.SafeURL(next) != req.site.Home {
		signIn += "?next=" + url.QueryEscape(next)
	}
	if req.isHTMX() { // htmx would swap the sign-in page into this one
		req.gin.Header("HX-Redirect", signIn)
		return
	}
	req.gin.Redirect(http.StatusSeeOther, signIn)
}

// actAsSession authenticates the rest of the request with a session that the request has just started.
// If the form is sent again after that session has ended, it fails, so that the secret stays hidden.
func (req *Request) actAsSession(session string) error {
	actor, err := req.site.Auth.SessionActor(req, session)
	if err != nil {
		return err
	}
	req.Actor = actor
	if !req.site.AcceptsActor(actor) {
		return model.ErrLinkInvalid
	}
	return req.site.SetLayout(req)
}
