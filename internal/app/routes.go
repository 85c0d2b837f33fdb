package app

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/api"
	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/handlers/console"
	"github.com/quotaline/quotaline/handlers/health"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/handlers/portal"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/static"
)

func init() {
	gin.SetMode(gin.ReleaseMode)
}

// router registers every route except the checks. It omits gin's logger and recovery, which would print
// secrets; net/http recovers from a panic by itself. Live pages stop streaming when stopping ends.
func (s *Server) router(stopping context.Context) *gin.Engine {
	router := gin.New()
	router.ForwardedByClientIP = false
	router.HandleMethodNotAllowed = true
	router.NoRoute(func(c *gin.Context) {
		api.WriteProblem(c, http.StatusNotFound, "there is no such path; see /console, /check or /api/v1/openapi.json")
	})
	router.NoMethod(func(c *gin.Context) {
		api.WriteProblem(c, http.StatusMethodNotAllowed, "this path takes "+c.Writer.Header().Get("Allow"))
	})

	s.healthHandler(stopping).Register(router)
	router.GET(static.Prefix+"*file", gin.WrapH(static.Handler()))
	router.Use(s.postgresWatchdog(), s.storeDueMovesFirst) // These apply only to the routes below.
	(&api.Handler{Control: s.control, Report: s.report, Auth: s.auth, PublicURL: s.URL, Log: s.env.Log}).Register(router)
	services := page.Services{
		Control: s.control, Report: s.report, Auth: s.auth,
		PublicURL: s.URL, TrustedProxies: s.settings.proxies, Stopping: stopping, Log: s.env.Log,
	}
	console.Register(router, services)
	portal.Register(router, services)
	return router
}

// postgresWatchdog is middleware that cancels a request once Postgres has stopped answering.
func (s *Server) postgresWatchdog() gin.HandlerFunc {
	watchdog := &postgres.Watchdog{DB: s.db}
	return func(c *gin.Context) {
		if page.IsStream(c.Request) { // each event of a stream has its own timeout
			return
		}
		ctx, cancel := watchdog.Watch(c.Request.Context())
		defer cancel()
		c.Request = c.Request.WithContext(ctx)
		c.Next()
	}
}

// storeDueMovesFirst is middleware that stores the scheduled changes of plan that are due. Checks apply such a change
// at once, so without this a request could still read the old plan from Postgres. It costs nothing unless a change is
// due.
func (s *Server) storeDueMovesFirst(c *gin.Context) {
	const timeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(c.Request.Context(), timeout)
	defer cancel()
	_ = s.control.StoreDueMoves(ctx) // A read must work even if Postgres takes no writes. The job logs the failure.
}

func (s *Server) checkHandler() *check.Handler {
	return &check.Handler{Enforcer: s.enforcer, Auth: s.auth}
}

func (s *Server) healthHandler(stopping context.Context) *health.Handler {
	return &health.Handler{Report: s.report, Auth: s.auth, Metrics: s.metrics.Handler(), Stopping: stopping}
}

// Routes lists the router's routes, as in "GET /console/plans/:plan". The check routes are not
// included, because they are served before the router.
func (s *Server) Routes(ctx context.Context) (routes []string) {
	for _, route := range s.router(ctx).Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}
