// Package health serves /healthz, /readyz, /metrics and profiles.
package health

import (
	"context"
	"net/http"
	"net/http/pprof"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/api"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// Handler serves load balancers and Prometheus.
type Handler struct {
	Report  *report.Report
	Auth    *auth.Auth
	Metrics http.Handler
	// Stopping is cancelled when the instance begins to shut down.
	Stopping context.Context
}

// Register adds the routes.
func (h *Handler) Register(router gin.IRoutes) {
	for path, probe := range h.probes() {
		router.Match([]string{http.MethodGet, http.MethodHead}, path, func(c *gin.Context) { c.Data(probe(c.Request.Context())) })
	}
	router.GET("/metrics", h.requireToken(func(model.Actor) error { return nil }), gin.WrapH(h.Metrics))
	// The rest of pprof is left out, because its cmdline would show the flags, which may hold secrets.
	router.GET("/debug/pprof/profile", h.requireToken(model.Actor.MayAdminister), gin.WrapF(pprof.Profile))
	router.GET("/debug/pprof/heap", h.requireToken(model.Actor.MayAdminister), gin.WrapH(pprof.Handler("heap")))
}

func (h *Handler) requireToken(authorize func(model.Actor) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if actor, known := h.Auth.TokenActor(c.GetHeader("Authorization")); !known {
			c.Header("WWW-Authenticate", "Bearer")
			api.WriteProblem(c, http.StatusUnauthorized, "send a token as a bearer token")
		} else if err := authorize(actor); err != nil {
			api.WriteProblem(c, http.StatusForbidden, err.Error())
		}
	}
}
