package health

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/quotaline/quotaline/internal/read/report"
)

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
