// Package page is the HTTP that the console and the portal share: sessions,
// protective headers, forms, live streams and the meaning of errors.
package page

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/ui"
)

// welcomeTimeout bounds the first queries of a visit, so that a silent Postgres
// gets a page that says so.
const welcomeTimeout = 10 * time.Second

// Services are what pages are served from.
type Services struct {
	Control   *control.Control
	Report    *report.Report
	Auth      *auth.Auth
	PublicURL string
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	// Stopping ends the live streams, which would hold up a shutdown.
	Stopping context.Context
	Log      *slog.Logger
}

// Site is the pages below one path, which share a session.
type Site struct {
	Services
	Home     string
	Lifetime time.Duration
	// Admits says whether an actor's sessions belong here.
	Admits func(model.Actor) bool
	// Dress fills in the visit's brand and, if it has an actor, its sections.
	Dress func(*Visit) error
	// WithoutPostgres is what visitors are told while it is down.
	WithoutPostgres string

	pages *gin.RouterGroup
	// largeForms holds a value for each large form that is being served.
	largeForms chan struct{}
}

// Mount adds the site to a router, with the page that signs out and the one for
// its unknown paths.
func (s *Site) Mount(router *gin.Engine) {
	s.pages, s.largeForms = router.Group(s.Home, protect), make(chan struct{}, largeFormsAtOnce)
	missing := s.Public().handler(func(*Visit) error { return errNoPage })
	router.Use(func(c *gin.Context) { // gin has no NoRoute for a group
		if c.Writer.Status() == http.StatusNotFound && strings.HasPrefix(c.Request.URL.Path, s.Home+"/") {
			setProtectiveHeaders(c)
			missing(c)
			c.Abort()
		}
	})
	s.Public().Query("/sign-out", func(v *Visit) error {
		v.setCookie(sessionCookie, "", -time.Second)
		if err := s.Auth.SignOut(v, v.cookie(sessionCookie)); err != nil {
			return err
		}
		return v.finish(Done{Next: s.Home + "/sign-in"})
	})
}

// Routes registers pages that have the same guard.
type Routes struct {
	site *Site
	// guard is nil for pages that need no session.
	guard func(model.Actor) error
}

// Public returns the routes that anyone may use.
func (s *Site) Public() Routes {
	return Routes{site: s}
}

// For returns the routes of signed-in actors whom the guard lets through. It
// only hides forms that could not be sent: control and report decide the rest.
func (s *Site) For(guard func(model.Actor) error) Routes {
	return Routes{site: s, guard: guard}
}

var errSignedOut = model.NewError(model.ErrForbidden, "sign in first")

func (r Routes) visit(ctx context.Context, c *gin.Context) (*Visit, error) {
	v := &Visit{Context: ctx, gin: c, site: r.site, Frame: ui.Frame{URL: c.Request.URL, PublicURL: r.site.PublicURL}}
	v.Posted = !v.isRead()
	if r.guard == nil {
		return v, nil
	}
	actor, err := r.site.Auth.SessionActor(ctx, v.cookie(sessionCookie))
	if err != nil {
		return v, err
	}
	if !r.site.Admits(actor) {
		return v, errSignedOut
	}
	v.Actor = actor
	return v, cmp.Or(v.checkOwner(), r.guard(actor), r.site.Auth.Throttle(ctx, actor, c.Request.Method))
}

// Get registers a handler that writes its own answer, unless it fails.
func (r Routes) Get(path string, serve func(*Visit) error) {
	r.site.pages.GET(path, r.handler(serve))
}

// welcome returns a visit that is ready to show a page, if only of its error.
func (r Routes) welcome(c *gin.Context) (*Visit, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), welcomeTimeout)
	defer cancel()
	v, err := r.visit(ctx, c)
	err = cmp.Or(err, r.site.Dress(v))
	v.Context = c.Request.Context()
	return v, err
}

var errNoPage = model.NewError(model.ErrNotFound, "there is no such page")

func (r Routes) handler(serve func(*Visit) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		v, err := r.welcome(c)
		if slices.ContainsFunc(c.Params, func(p gin.Param) bool { return p.Value == "" }) { // gin matches /keys//edit
			err = cmp.Or(err, errNoPage)
		}
		if err == nil {
			v.Flash = v.takeFlash()
			err = v.serveInTurn(serve)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

// Page registers a page.
func (r Routes) Page(path string, load func(*Visit) (templ.Component, error)) {
	r.Get(path, show(load))
}

func show(load func(*Visit) (templ.Component, error)) func(*Visit) error {
	return func(v *Visit) error {
		view, err := load(v)
		if err != nil {
			return err
		}
		return v.Render(http.StatusOK, view)
	}
}

// Render answers with a page.
func (v *Visit) Render(status int, view templ.Component) error {
	html, err := v.html(view)
	if err == nil {
		v.gin.Data(status, "text/html; charset=utf-8", []byte(html))
	}
	return err
}

func (v *Visit) html(view templ.Component) (string, error) {
	var html strings.Builder
	err := view.Render(context.WithoutCancel(v), &html) // the page may be about why it ended
	return v.withOwnerInLinks(html.String()), err
}
