package page

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// Routes registers pages that share an authorization check.
type Routes struct {
	site *Site
	// guard is nil for pages that need no session.
	guard func(model.Actor) error
	// isReadOnly is set where a POST changes nothing, such as a search. Such a POST is throttled as a GET.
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

var errPageNotFound = model.NewError(model.ErrNotFound, "there is no such page")

// Get registers a GET handler that writes its own response, unless it returns an error.
func (r Routes) Get(path string, serve func(*Request) error) {
	r.site.pages.GET(path, r.handler(serve))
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

// prepareTimeout bounds the queries that run before a handler, so that an unresponsive Postgres
// results in an error page instead of a hang.
const prepareTimeout = 10 * time.Second

// prepare returns a request whose layout is filled in, even if there is an error to show.
func (r Routes) prepare(c *gin.Context) (*Request, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), prepareTimeout)
	defer cancel()
	req, err := r.newRequest(ctx, c)
	err = cmp.Or(err, r.site.SetLayout(req))
	req.Context = c.Request.Context()
	return req, err
}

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
	// A GET form replaces the query of its action, so its view must copy the owner from this URL.
	req.URL = ui.WithOwner(*req.URL, actor.Scope)
	method := c.Request.Method
	if r.isReadOnly {
		method = http.MethodGet
	}
	return req, cmp.Or(req.checkOwner(), r.guard(actor), r.site.Auth.Throttle(ctx, actor, method))
}
