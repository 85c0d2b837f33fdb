// Package health serves /healthz, /readyz, /metrics and profiles.
package health

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/pprof"

	"github.com/gin-gonic/gin"
	"github.com/valyala/fasthttp"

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
			api.WriteProblem(c, http.StatusUnauthorized, "send a token as a bearer token; this one is missing, unknown or expired")
		} else if err := authorize(actor); err != nil {
			api.WriteProblem(c, http.StatusForbidden, err.Error())
		}
	}
}

// probe answers a load balancer, on either port.
type probe func(context.Context) (status int, contentType string, body []byte)

func (h *Handler) probes() map[string]probe {
	return map[string]probe{"/healthz": alive, "/readyz": h.ready}
}

func alive(context.Context) (status int, contentType string, body []byte) {
	return http.StatusOK, "text/plain; charset=utf-8", []byte("ok\n")
}

// ready succeeds until the instance begins to shut down. An instance listens only after its catalog
// is loaded, and it keeps answering checks without Postgres or Redis.
func (h *Handler) ready(ctx context.Context) (status int, contentType string, body []byte) {
	health := h.Report.Health(ctx)
	status = http.StatusOK
	if h.Stopping.Err() != nil {
		status = http.StatusServiceUnavailable
	}
	body, _ = json.Marshal(struct { // cannot fail for this type
		Ready bool `json:"ready"`
		report.Health
	}{status == http.StatusOK, health})
	return status, "application/json; charset=utf-8", body
}

// FastHTTP serves the probes on the check port, and rejects all other requests.
func (h *Handler) FastHTTP() fasthttp.RequestHandler {
	probes := h.probes()
	return func(c *fasthttp.RequestCtx) {
		switch probe := probes[string(c.URI().PathOriginal())]; {
		case probe == nil:
			c.Error("This port serves only /check, /healthz and /readyz.\n", http.StatusNotFound)
		case !c.IsGet() && !c.IsHead():
			c.Error("This path takes GET and HEAD.\n", http.StatusMethodNotAllowed)
			c.Response.Header.Set("Allow", "GET, HEAD")
		default:
			status, contentType, body := probe(context.Background())
			c.Success(contentType, body)
			c.SetStatusCode(status)
		}
	}
}
