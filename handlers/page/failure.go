package page

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/quotaline/quotaline/handlers/httperr"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// fail answers with a page that says what went wrong.
func (v *Visit) fail(err error) {
	if errors.Is(err, errSignedOut) {
		v.askToSignIn()
		return
	}
	status, message := v.site.explain(v, err)
	if (v.isRead() && v.isPartial()) || v.isSearch() { // htmx would find nothing to show in the page below
		v.gin.Header("HX-Redirect", v.URL.RequestURI())
	}
	title, back := titleOf(status), ui.Link{Label: "Back to the start", URL: v.site.Home}
	if from := v.referrer(); v.Within(from.RequestURI()) != v.site.Home && from.Path != v.URL.Path {
		back = ui.Link{Label: "Go back", URL: from.RequestURI()}
	}
	switch {
	case errors.Is(err, errOtherOwner):
		name := v.Actor.ScopeName.Account
		if v.Actor.ScopeName.Key != "" {
			name = "the key " + v.Actor.ScopeName.Key
		}
		title, back = "This page is for another account or key", ui.Link{Label: "Go on as " + name, URL: v.site.Home}
		message = "This browser is now signed in as " + name + ", so nothing was shown or changed. " +
			"To use this page, sign in again the way you did for it, and then reload it."
	case errors.Is(err, model.ErrStale):
		message = "This has changed since you opened its page. Go back to see how it stands now."
	case status != http.StatusServiceUnavailable:
	case v.isRead():
		back = ui.Link{Label: "Try again", URL: v.URL.RequestURI()}
	default:
		message = ui.Capitalize(message) + " To send the form again, reload this page."
	}
	_ = v.Render(status, ui.Failure(v.Frame, title, message, back)) // only a lost client fails it
}

// referrer returns the address of the page that led here, which may be empty.
func (v *Visit) referrer() *url.URL {
	from, _ := url.Parse(v.gin.Request.Referer())
	return cmp.Or(from, new(url.URL))
}

// askToSignIn leads back to the page that was asked for, or whose form was sent.
func (v *Visit) askToSignIn() {
	signIn, next := v.site.Home+"/sign-in", v.URL.RequestURI()
	if !v.isRead() {
		next = v.referrer().RequestURI()
		v.setCookie(flashCookie, "Your session has ended, so nothing was changed. Sign in to go on.", time.Minute)
	}
	if strings.HasPrefix(next, v.site.Home+"/") {
		signIn += "?next=" + url.QueryEscape(next)
	}
	if v.isPartial() { // htmx would swap the sign-in page into this one
		v.gin.Header("HX-Redirect", signIn)
		return
	}
	v.gin.Redirect(http.StatusSeeOther, signIn)
}

func (v *Visit) isRead() bool {
	return v.gin.Request.Method == http.MethodGet
}

func (v *Visit) isPartial() bool {
	return v.gin.GetHeader("HX-Request") != ""
}

func titleOf(status int) string {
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

// explain is [httperr.Explain] with the site's own message for an outage of Postgres, which
// is already in the log.
func (s *Site) explain(ctx context.Context, err error) (status int, message string) {
	if !httperr.IsForCaller(err) {
		diagnosis := report.Diagnose(ctx, err)
		if diagnosis.PostgresDown || (diagnosis.Outage && s.Report.Health(ctx).Postgres == report.Down) {
			return http.StatusServiceUnavailable, s.WithoutPostgres
		}
	}
	return httperr.Explain(ctx, err, s.Log)
}
