package page

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	sessionCookie = "session"
	flashCookie   = "flash"
)

// Visit is one request for a page, and that request's context.
type Visit struct {
	context.Context
	ui.Frame
	// Form is what was posted, and nil for a GET. A file's content is its field's value.
	Form *ui.Form

	gin  *gin.Context
	site *Site
	// filters are those that the page takes, if it is a list.
	filters []ui.Filter
}

// Param returns a part of the path.
func (v *Visit) Param(name string) string {
	return v.gin.Param(name)
}

// Query returns a parameter of the query.
func (v *Visit) Query(name string) string {
	return v.gin.Query(name)
}

// Address returns where the visit comes from.
func (v *Visit) Address() netip.Addr {
	return check.ClientAddress(v.gin.Request, v.site.TrustedProxies)
}

// Section returns a link of the site's navigation. It is current for its own
// page, the pages below it, and the others given.
func (v *Visit) Section(label, target string, others ...string) ui.Link {
	link := ui.Link{Label: label, URL: target, Current: target != v.site.Home && strings.HasPrefix(v.URL.Path, target+"/")}
	for _, page := range append(others, target) {
		link.Current = link.Current || v.URL.Path == page
	}
	return link
}

// Within returns next if it is one of the site's pages, and otherwise its first.
func (v *Visit) Within(next string) string {
	parsed, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, v.site.Home+"/") || parsed.Path != path.Clean(parsed.Path) || strings.Contains(next, `\`) {
		return v.site.Home
	}
	return next
}

// SignedIn hands over a new session, and goes on to the page that the query names.
func (v *Visit) SignedIn(session string, err error) (Done, error) {
	return Done{Next: v.Within(v.Query("next")), Session: session}, err
}

// replaceSession ends the browser's former session, which an open stream would go on
// using, and which nobody could sign out of.
func (v *Visit) replaceSession(session string) {
	if former := v.cookie(sessionCookie); former != "" && former != session {
		_ = v.site.Auth.SignOut(v, former) // at worst it expires
	}
	v.setCookie(sessionCookie, session, v.site.Lifetime)
}

func (v *Visit) cookieName(kind string) string {
	return "quotaline_" + path.Base(v.site.Home) + "_" + kind
}

func (v *Visit) cookie(kind string) string {
	value, _ := v.gin.Cookie(v.cookieName(kind)) // a missing one is empty
	return value
}

func (v *Visit) setCookie(kind, value string, lifetime time.Duration) {
	http.SetCookie(v.gin.Writer, &http.Cookie{
		Name: v.cookieName(kind), Value: url.QueryEscape(value), Path: v.site.Home, MaxAge: int(lifetime.Seconds()),
		Secure: strings.HasPrefix(v.PublicURL, "https:"), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (v *Visit) takeFlash() string {
	message := v.cookie(flashCookie)
	if message != "" {
		v.setCookie(flashCookie, "", -time.Second)
	}
	return message
}

// Activity returns what the page of a key or account shows, for the range that
// the query asks for.
func (v *Visit) Activity(name model.KeyName) (report.Activity, error) {
	subject, err := v.site.Report.Subject(v, v.Actor, name)
	if err != nil {
		return report.Activity{}, err
	}
	return v.site.Report.Activity(v, subject, ui.RangeOf(v.URL).Length)
}
