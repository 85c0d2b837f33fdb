package app

import (
	"context"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/api"
	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/handlers/console"
	"github.com/quotaline/quotaline/handlers/health"
	"github.com/quotaline/quotaline/static"
)

func init() {
	gin.SetMode(gin.ReleaseMode)
}

// routes leaves out gin's logger and recovery, which would print secrets;
// net/http recovers from a panic by itself. Streams end with stopping.
func (s *Server) routes(stopping context.Context) http.Handler {
	router := gin.New()
	router.ForwardedByClientIP, router.HandleMethodNotAllowed = false, true
	router.NoRoute(func(c *gin.Context) {
		api.WriteProblem(c, http.StatusNotFound, "there is no such path; see /console, /check or /api/v1/openapi.json")
	})
	router.NoMethod(func(c *gin.Context) {
		api.WriteProblem(c, http.StatusMethodNotAllowed, "this path takes "+c.Writer.Header().Get("Allow"))
	})
	for _, path := range []string{"/metrics", "/portal", "/api/v1/accounts/:account/portal-links"} {
		router.Any(path, func(c *gin.Context) { api.WriteProblem(c, http.StatusNotImplemented, "this is not supported yet") })
	}

	checks := &check.Handler{Enforcer: s.enforcer, Auth: s.auth, TrustedProxies: s.settings.proxies}
	checks.Register(router)
	health.Register(router, s.report)
	(&api.Handler{Control: s.control, Report: s.report, Auth: s.auth, PublicURL: s.URL, Log: s.env.Log}).Register(router)
	(&console.Handler{
		Report: s.report, Auth: s.auth, PublicURL: s.URL, Secure: strings.HasPrefix(s.URL, "https:"),
		Stopping: stopping, Log: s.env.Log,
	}).Register(router)
	router.GET(static.Prefix+"*file", gin.WrapH(static.Handler()))
	return checks.Before(router)
}
