// Package health serves /healthz, /readyz and /metrics.
package health

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/api"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/report"
)

// Handler serves load balancers and Prometheus.
type Handler struct {
	Report  *report.Report
	Auth    *auth.Auth
	Metrics http.Handler
	// Stopping ends when the instance has been told to stop.
	Stopping context.Context
}

// Register adds the routes.
func (h *Handler) Register(router gin.IRoutes) {
	methods := []string{http.MethodGet, http.MethodHead}
	router.Match(methods, "/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.Match(methods, "/readyz", h.ready)
	router.GET("/metrics", h.metrics)
}

// ready says yes until the instance stops. It starts only once its catalog is
// loaded, and checks go on without Postgres or Redis.
func (h *Handler) ready(c *gin.Context) {
	health, status := h.Report.Health(c.Request.Context()), http.StatusOK
	if h.Stopping.Err() != nil {
		status = http.StatusServiceUnavailable
	}
	c.JSON(status, struct {
		Ready bool `json:"ready"`
		report.Health
	}{status == http.StatusOK, health})
}

func (h *Handler) metrics(c *gin.Context) {
	if _, known := h.Auth.TokenActor(c.GetHeader("Authorization")); !known {
		c.Header("WWW-Authenticate", "Bearer")
		api.WriteProblem(c, http.StatusUnauthorized, "send any token as a bearer token")
		return
	}
	h.Metrics.ServeHTTP(c.Writer, c.Request)
}
