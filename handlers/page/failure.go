package page

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/web/ui"
)

// fail answers with a page that says what went wrong.
func (v *Visit) fail(err error) {
	if errors.Is(err, errSignedOut) {
		v.askToSignIn()
		return
	}
	status, message := v.site.explain(v, err)
	if v.isRead() && v.isPartial() { // htmx would find nothing to show in the page below
		v.gin.Header("HX-Redirect", v.URL.RequestURI())
	}
	back := ui.Link{Label: "Back to the start", URL: v.site.Home}
	if from, err := url.Parse(v.gin.Request.Referer()); err == nil && v.Within(from.RequestURI()) != v.site.Home && from.Path != v.URL.Path {
		back = ui.Link{Label: "Go back", URL: from.RequestURI()}
	}
	switch {
	case status != http.StatusServiceUnavailable:
	case v.isRead():
		back = ui.Link{Label: "Try again", URL: v.URL.RequestURI()}
	default:
		message = ui.Capitalize(message) + " To send the form again, reload this page."
	}
	_ = v.Render(status, ui.Failure(v.Frame, titleOf(status), message, back)) // only a lost client fails it
}

func (v *Visit) askToSignIn() {
	signIn := v.site.Home + "/sign-in"
	if next := v.URL.RequestURI(); v.isRead() && strings.HasPrefix(next, v.site.Home+"/") {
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
	case http.StatusServiceUnavailable:
		return "Something is down"
	case http.StatusInternalServerError:
		return "Something went wrong"
	}
	return "That did not work"
}
