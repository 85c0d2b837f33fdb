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
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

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
