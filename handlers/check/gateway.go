package check

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// gateway holds the options that a gateway selects with the path below /check.
type gateway struct {
	ipPlan string
	nginx  bool
	// envoyPath is the client's path, which Envoy appends to the path of the check.
	envoyPath string
}

func parseGateway(rest string) (g gateway, known bool) {
	if planPath, ok := strings.CutPrefix(rest, "ip/"); ok {
		g.ipPlan, rest, _ = strings.Cut(planPath, "/")
		if g.ipPlan == "" {
			return g, false
		}
	}
	switch name, below, _ := strings.Cut(rest, "/"); name {
	case "envoy":
		g.envoyPath = "/" + below
		return g, true
	case "nginx", "":
		g.nginx = name != ""
		return g, below == ""
	}
	return g, false
}

func (h *Handler) serveForwarded(ctx context.Context, w responseWriter, r *request, g gateway) {
	result := newResult()
	forwarded := enforce.Forwarded{IPPlan: g.ipPlan, Peer: r.peer}
	forwarded.IP, forwarded.AddressWarning = h.clientAddress(r)
	if readKeys(r, &forwarded, &result.Answer) && readRoute(r, g, &forwarded, &result.Answer) {
		h.Enforcer.CheckForwarded(ctx, &forwarded, result)
	}
	if result.Delay > 0 {
		waitForDelay(ctx, &result.Answer)
	}
	if g.nginx {
		w.PutHeader(wire.HeaderStatus, []byte(strconv.Itoa(result.StatusCode())))
		if !result.Allowed { // nginx turns any denial but 401 and 403 into a 500
			result.SetStatus(http.StatusForbidden)
		}
	}
	send(w, result)
}

func readKeys(r *request, f *enforce.Forwarded, a *wire.Answer) bool {
	keys, authorizations := r.header.Values("X-Api-Key"), r.header.Values("Authorization")
	if f.IPPlan == "" && (len(keys) > 1 || len(authorizations) > 1) {
		a.Refuse(wire.KeyInvalid, "X-API-Key or Authorization is repeated")
		return false
	}
	f.APIKey, f.Bearer = first(keys), auth.Bearer(first(authorizations))
	return true
}

func readRoute(r *request, g gateway, f *enforce.Forwarded, a *wire.Answer) bool {
	methods, uris := r.header.Values("X-Forwarded-Method"), r.header.Values("X-Forwarded-Uri")
	switch method, uri := first(methods), first(uris); {
	case g.envoyPath != "":
		f.Route = r.method + " " + g.envoyPath
	case len(methods) > 1 || len(uris) > 1:
		a.Refuse(wire.BadRequest, "X-Forwarded-Method or X-Forwarded-Uri is repeated")
	case strings.ContainsAny(method, "/ \t"):
		a.Refuse(wire.BadRequest, "X-Forwarded-Method: must be one HTTP method")
	case method != "" && uri == "":
		a.Refuse(wire.BadRequest, "X-Forwarded-Uri: is required with X-Forwarded-Method")
	case uri != "":
		f.Route, f.MethodAssumed = cmp.Or(method, r.method)+" "+uri, method == ""
	}
	return a.Problem == nil
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// waitForDelay waits out the answer's delay, because a gateway will not, and updates the answer to match.
func waitForDelay(ctx context.Context, a *wire.Answer) {
	select {
	case <-time.After(time.Duration(a.Delay) * time.Millisecond):
	case <-ctx.Done():
	}
	a.DeductDelay()
}
