package page

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/quotaline/quotaline/handlers/httperr"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

type remedyError struct {
	error
	title string
	next  ui.Link
}

func (e *remedyError) Unwrap() error { return e.error }

// WithRemedy gives an error that the visitor can do something about a title and a link for its page. It
// returns any other error as it is.
func WithRemedy(err error, title string, next ui.Link) error {
	if !httperr.IsForCaller(err) {
		return err
	}
	return &remedyError{err, title, next}
}

// renderError responds with an error page, or with a redirect if the visitor must sign in.
func (req *Request) renderError(err error) {
	if errors.Is(err, errSignedOut) {
		req.redirectToSignIn()
		return
	}
	status, message := req.site.explain(req, err)
	if (req.isGet() && req.isHTMX()) || req.isSearch() { // the error page lacks the element that htmx would swap in
		req.gin.Header("HX-Redirect", req.URL.RequestURI())
	}
	title := errorTitle(status)
	back := ui.Link{Label: "Back to the start", URL: req.site.Home}
	if from := req.referrer(); req.SafeURL(from.RequestURI()) != req.site.Home && from.Path != req.URL.Path {
		back = ui.Link{Label: "Go back", URL: from.RequestURI()}
	}
	var further []ui.Link
	switch remedy, hasRemedy := errors.AsType[*remedyError](err); {
	case hasRemedy:
		title, back = remedy.title, remedy.next
	case errors.Is(err, errOtherOwner):
		name := req.Actor.ScopeName.Account
		if req.Actor.ScopeName.Key != "" {
			name = "the key " + req.Actor.ScopeName.Key
		}
		title = "This page is for another account or key"
		back = ui.Link{Label: "Continue as " + name, URL: req.site.Home}
		message = "This browser is now signed in as " + name + ", so nothing was shown or changed."
		if req.Actor.Email == "" {
			message += " To use this page, sign in again the way you did for it, and then reload it."
		}
		if req.site.Auth.SendsMail {
			further = []ui.Link{req.otherAccountLink()}
		}
	case errors.Is(err, model.ErrStale):
		message = "This has changed since you opened its page. Go back to see its current state."
	case status != http.StatusServiceUnavailable:
	case req.isGet():
		back = ui.Link{Label: "Try again", URL: req.URL.RequestURI()}
	default:
		message = ui.Capitalize(message) + " To send the form again, reload this page."
	}
	links := append([]ui.Link{back}, further...)
	_ = req.Render(status, ui.ErrorPage(req.Layout, title, message, links...)) // this fails only if the client has disconnected
}

// referrer returns the URL of the referring page, or an empty URL.
func (req *Request) referrer() *url.URL {
	from, _ := url.Parse(req.gin.Request.Referer())
	return cmp.Or(from, new(url.URL))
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

func (req *Request) isGet() bool {
	return req.gin.Request.Method == http.MethodGet
}

func (req *Request) isHTMX() bool {
	return req.gin.GetHeader("HX-Request") != ""
}

func errorTitle(status int) string {
	switch status {
	case http.StatusNotFound:
		return "Not found"
	case http.StatusForbidden:
		return "You may not do that"
	case http.StatusConflict, http.StatusPreconditionFailed:
		return "Nothing was changed"
	case http.StatusServiceUnavailable:
		return "Something is down"
	case http.StatusInternalServerError:
		return "Something went wrong"
	}
	return "That did not work"
}

// explain wraps [httperr.Explain]. A Postgres outage is already logged, and gets the site's message.
func (s *Site) explain(ctx context.Context, err error) (status int, message string) {
	if !httperr.IsForCaller(err) {
		diagnosis := report.Diagnose(ctx, err)
		if diagnosis.PostgresDown || (diagnosis.Outage && s.Report.Health(ctx).Postgres == report.Down) {
			return http.StatusServiceUnavailable, s.PostgresDownMessage
		}
	}
	return httperr.Explain(ctx, err, s.Log)
}
