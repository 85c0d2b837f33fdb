package page

import (
	"context"
	"errors"
	"net/http"

	"github.com/a-h/templ"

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

// WithRemedy sets the title and the link of an error's page. It leaves an internal error unchanged,
// because the visitor can do nothing about that.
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
	if (req.isGet() && req.isHTMX()) || req.isSearch() { // the error page lacks the element that htmx would swap in
		req.gin.Header("HX-Redirect", req.URL.RequestURI())
	}
	_ = req.Render(req.errorPage(err)) // this fails only if the client has disconnected
}

func (req *Request) errorPage(err error) (status int, _ templ.Component) {
	status, message := req.site.explain(req, err)
	title, next := errorTitle(status), req.backLink()
	remedy, hasRemedy := errors.AsType[*remedyError](err)
	switch {
	case hasRemedy:
		title, next = remedy.title, remedy.next
	case errors.Is(err, errOtherOwner):
		return status, req.otherOwnerPage()
	case errors.Is(err, model.ErrStale):
		message = "This has changed since you opened its page. Go back to see its current state."
	case status == http.StatusServiceUnavailable && req.isGet():
		next = ui.Link{Label: "Try again", URL: req.URL.RequestURI()}
	case status == http.StatusServiceUnavailable:
		message = ui.Sentence(message) + " To send the form again, reload this page."
	}
	return status, ui.ErrorPage(req.Layout, title, message, next)
}

// backLink leads to the referring page if that is another page of this site, or else to the home page.
func (req *Request) backLink() ui.Link {
	from := req.referrer()
	if req.SafeURL(from.RequestURI()) == req.site.Home || from.Path == req.URL.Path {
		return ui.Link{Label: "Back to the start", URL: req.site.Home}
	}
	return ui.Link{Label: "Go back", URL: from.RequestURI()}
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
