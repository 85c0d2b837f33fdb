// Package page is the HTTP framework that the console and the portal share. It handles sessions,
// security headers, forms, live updates and error pages. A handler receives a [Request], loads data
// and returns a view; if it returns an error instead, the visitor gets an error page.
//
// A [Site] gives out [Routes], which has a method to register each kind of page:
//   - [Routes.Page] only shows something, and [Routes.Live] also refreshes it with server-sent events.
//   - [Routes.SearchableList] is a list with a search box and filters, and [Routes.LiveList] also refreshes it.
//   - [Routes.Form] is a page that consists of one form, described by a [FormPage].
//   - [Routes.Action] is a POST that makes a change, such as from a [ui.PostButton].
//   - [Routes.Get] and [Routes.Post] take handlers that write their own response.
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

// prepareTimeout bounds the queries that run before a handler, so that an unresponsive Postgres
// results in an error page instead of a hang.
const prepareTimeout = 10 * time.Second

// Services are the dependencies of the page handlers.
type Services struct {
	Control   *control.Control
	Report    *report.Report
	Auth      *auth.Auth
	PublicURL string
	// TrustedProxies are the peers whose X-Forwarded-For header is trusted.
	TrustedProxies []netip.Prefix
	// Stopping is canceled at shutdown. It ends the live streams, which would otherwise delay it.
	Stopping context.Context
	Log      *slog.Logger
}

// Site is a group of pages that share a path prefix and a session cookie.
type Site struct {
	Services
	Home            string
	SessionLifetime time.Duration
	// AcceptsActor reports whether an actor's session is valid on this site.
	AcceptsActor func(model.Actor) bool
	// SetLayout fills in the request's brand and, if someone is signed in, its navigation.
	SetLayout func(*Request) error
	// PostgresDownMessage is shown to visitors while Postgres is down.
	PostgresDownMessage string

	pages *gin.RouterGroup
	// largeFormSlots is a semaphore that limits how many large forms are served at once.
	largeFormSlots chan struct{}
}

// Mount adds the site to a router, along with its sign-out route and its 404 page.
func (s *Site) Mount(router *gin.Engine) {
	s.pages = router.Group(s.Home, securityMiddleware)
	s.largeFormSlots = make(chan struct{}, maxConcurrentLargeForms)
	notFound := s.Public().handler(func(*Request) error { return errPageNotFound })
	router.Use(func(c *gin.Context) { // gin has no NoRoute for a group
		if c.Writer.Status() == http.StatusNotFound && strings.HasPrefix(c.Request.URL.Path, s.Home+"/") {
			setSecurityHeaders(c)
			notFound(c)
			c.Abort()
		}
	})
	s.Public().Post("/sign-out", func(req *Request) error {
		req.SetCookie(sessionCookie, "", -time.Second)
		if err := s.Auth.SignOut(req, req.Session()); err != nil {
			return err
		}
		return req.Respond(Result{Next: s.Home + "/sign-in"})
	})
}

// Routes registers pages that share an authorization check.
type Routes struct {
	site *Site
	// guard is nil for pages that need no session.
	guard func(model.Actor) error
	// isReadOnly is set where a POST changes nothing, and so does not count against a visitor's changes.
	isReadOnly bool
}

// Public returns the routes that anyone may use.
func (s *Site) Public() Routes {
	return Routes{site: s}
}

// Authorized returns the routes for signed-in actors that pass guard. The guard only hides forms that
// would be rejected anyway: packages control and report enforce the permissions.
func (s *Site) Authorized(guard func(model.Actor) error) Routes {
	return Routes{site: s, guard: guard}
}

var errSignedOut = model.NewError(model.ErrForbidden, "sign in first")

// newRequest builds the request and, unless the routes are public, authenticates and authorizes it.
// The request is returned with an error too, so that an error page can be rendered.
func (r Routes) newRequest(ctx context.Context, c *gin.Context) (*Request, error) {
	req := &Request{Context: ctx, gin: c, site: r.site, Layout: ui.Layout{URL: c.Request.URL, PublicURL: r.site.PublicURL}}
	req.IsPost = !req.isGet()
	if r.guard == nil {
		return req, nil
	}
	actor, err := r.site.Auth.SessionActor(ctx, req.Session())
	if err != nil {
		return req, err
	}
	if !r.site.AcceptsActor(actor) {
		return req, errSignedOut
	}
	req.Actor = actor
	req.URL = ui.WithOwner(*req.URL, actor.Scope) // A GET form keeps only what its view copies from here.
	method := c.Request.Method
	if r.isReadOnly {
		method = http.MethodGet
	}
	return req, cmp.Or(req.checkOwner(), r.guard(actor), r.site.Auth.Throttle(ctx, actor, method))
}

// Get registers a GET handler that writes its own response, unless it returns an error.
func (r Routes) Get(path string, serve func(*Request) error) {
	r.site.pages.GET(path, r.handler(serve))
}

// prepare returns a request whose layout is filled in, even if there is an error to show.
func (r Routes) prepare(c *gin.Context) (*Request, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), prepareTimeout)
	defer cancel()
	req, err := r.newRequest(ctx, c)
	err = cmp.Or(err, r.site.SetLayout(req))
	req.Context = c.Request.Context()
	return req, err
}

var errPageNotFound = model.NewError(model.ErrNotFound, "there is no such page")

func (r Routes) handler(serve func(*Request) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		req, err := r.prepare(c)
		if slices.ContainsFunc(c.Params, func(p gin.Param) bool { return p.Value == "" }) { // gin matches an empty parameter, as in /keys//edit
			err = cmp.Or(err, errPageNotFound)
		}
		if err == nil {
			req.Flash = req.TakeCookie(flashCookie)
			err = req.serveLimitingLargeForms(serve)
		}
		if err != nil {
			req.renderError(err)
		}
	}
}

// Page registers a page that renders the view that load returns.
func (r Routes) Page(path string, load func(*Request) (templ.Component, error)) {
	r.Get(path, renderView(load))
}

func renderView(load func(*Request) (templ.Component, error)) func(*Request) error {
	return func(req *Request) error {
		view, err := load(req)
		if err != nil {
			return err
		}
		return req.Render(http.StatusOK, view)
	}
}

// Render responds with a view.
func (req *Request) Render(status int, view templ.Component) error {
	html, err := req.renderHTML(view)
	if err == nil {
		req.gin.Data(status, "text/html; charset=utf-8", []byte(html))
	}
	return err
}

func (req *Request) renderHTML(view templ.Component) (string, error) {
	var html strings.Builder
	err := view.Render(context.WithoutCancel(req), &html) // an error page must render after a timeout too
	return req.withOwnerInLinks(html.String()), err
}
