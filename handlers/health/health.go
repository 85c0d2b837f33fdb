// Package health serves /healthz and /readyz.
package health

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/report"
)

// Register adds the routes. The server starts only once its catalog is loaded,
// so it is ready whenever it answers: checks go on without Postgres or Redis.
func Register(router gin.IRoutes, reports *report.Report) {
	methods := []string{http.MethodGet, http.MethodHead}
	router.Match(methods, "/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.Match(methods, "/readyz", func(c *gin.Context) {
		c.JSON(http.StatusOK, struct {
			Ready bool `json:"ready"`
			report.Health
		}{true, reports.Health(c.Request.Context())})
	})
}
