package check

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// gateway is what a path below /check says about who is asking.
type gateway struct {
	edgePlan string
	nginx    bool
	// envoyPath is the client's path, which Envoy appends to ours.
	envoyPath string
}

// Before serves the paths below /check ahead of the router, which would clean,
// redirect or reject the client paths and methods that Envoy passes on.
func (h *Handler) Before(router http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/check/") {
			router.ServeHTTP(w, r)
			return
		}
		rest := strings.TrimPrefix(cmp.Or(r.URL.RawPath, r.URL.EscapedPath()), "/check/")
		switch g, known := parseGateway(rest); {
		case rest == "" && r.Method == http.MethodPost:
			serveTrusted(h, w, r, h.Enforcer.Check)
		case known:
			h.serveForwarded(w, r, g)
		case rest == "batch" || rest == "settle" || rest == "extend":
			h.serveCall(w, r, rest)
		default:
			refusePath(w, http.StatusNotFound, "checks go to /check or /check/ip/{plan}, either followed by /nginx or /envoy/")
		}
	})
}

func (h *Handler) serveCall(w http.ResponseWriter, r *http.Request, call string) {
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		refusePath(w, http.StatusMethodNotAllowed, "/check/"+call+" takes POST")
	case call == "settle":
		serveTrusted(h, w, r, h.Enforcer.Settle)
	case call == "extend":
		serveTrusted(h, w, r, h.Enforcer.Extend)
	default:
		h.serveBatch(w, r)
	}
}

func refusePath(w http.ResponseWriter, status int, detail string) {
	x := newExchange()
	x.Refuse(wire.BadRequest, detail)
	x.SetStatus(status)
	x.send(w)
}

func parseGateway(rest string) (g gateway, known bool) {
	if edge, ok := strings.CutPrefix(rest, "ip/"); ok {
		if g.edgePlan, rest, _ = strings.Cut(edge, "/"); g.edgePlan == "" {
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

func (h *Handler) serveForwarded(w http.ResponseWriter, r *http.Request, g gateway) {
	x := newExchange()
	forwarded := enforce.Forwarded{EdgePlan: g.edgePlan, IP: ClientAddress(r, h.TrustedProxies)}
	if readKeys(r, &forwarded, &x.Answer) && readRoute(r, g, &forwarded, &x.Answer) {
		h.Enforcer.CheckForwarded(r.Context(), &forwarded, &x.Result)
	}
	if x.Delay > 0 {
		serveDelay(r.Context(), &x.Answer)
	}
	if g.nginx {
		w.Header().Set(wire.HeaderStatus, strconv.Itoa(x.StatusCode()))
		if !x.Allowed { // nginx turns any denial but 401 and 403 into a 500
			x.SetStatus(http.StatusForbidden)
		}
	}
	x.send(w)
}

func readKeys(r *http.Request, f *enforce.Forwarded, a *wire.Answer) bool {
	keys, authorizations := r.Header["X-Api-Key"], r.Header["Authorization"]
	if f.EdgePlan == "" && (len(keys) > 1 || len(authorizations) > 1) {
		a.Refuse(wire.KeyInvalid, "X-API-Key or Authorization is repeated")
		return false
	}
	f.APIKey, f.Bearer = first(keys), auth.Bearer(first(authorizations))
	return true
}

func readRoute(r *http.Request, g gateway, f *enforce.Forwarded, a *wire.Answer) bool {
	methods, uris := r.Header["X-Forwarded-Method"], r.Header["X-Forwarded-Uri"]
	switch method, uri := first(methods), first(uris); {
	case g.envoyPath != "":
		f.Route = r.Method + " " + g.envoyPath
	case len(methods) > 1 || len(uris) > 1:
		a.Refuse(wire.BadRequest, "X-Forwarded-Method or X-Forwarded-Uri is repeated")
	case strings.ContainsAny(method, "/ \t"):
		a.Refuse(wire.BadRequest, "X-Forwarded-Method: must be one HTTP method")
	case method != "" && uri == "":
		a.Refuse(wire.BadRequest, "X-Forwarded-Uri: is required beside X-Forwarded-Method")
	case uri != "":
		f.Route = cmp.Or(method, r.Method) + " " + uri
	}
	return a.Problem == nil
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// serveDelay waits, since a gateway will not, and moves the answer on by as much.
func serveDelay(ctx context.Context, a *wire.Answer) {
	select {
	case <-time.After(time.Duration(a.Delay) * time.Millisecond):
	case <-ctx.Done():
	}
	a.ServeDelay()
}
