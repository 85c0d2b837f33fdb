package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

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
	settings := h.Enforcer.Catalog.Access()
	f := enforce.Forwarded{IPPlan: g.ipPlan, Peer: r.peer, Origin: readOrigin(r)}
	query, routeErr := readRoute(r, g, &f)
	f.ClientAddress = h.clientAddress(r, f.Route != "")
	f.IsPreflight = writeCORS(w, r, &f, settings.CORSOrigins)
	if f.IsPreflight {
		query = "" // A browser repeats the request's URL in its preflight, whatever that holds.
	}
	if err := readCredentials(r, query, settings.KeySources, &f.Credentials); err != nil && g.ipPlan == "" {
		result.Refuse(wire.KeyInvalid, err.Error())
	} else if routeErr != nil {
		result.Refuse(wire.BadRequest, routeErr.Error())
	} else {
		h.Enforcer.CheckForwarded(ctx, &f, result)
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

// readRoute sets the client's route, and returns its query. Without X-Forwarded-Uri, the query is the check's own.
func readRoute(r *request, g gateway, f *enforce.Forwarded) (query string, err error) {
	methods, uris := r.header.Values("X-Forwarded-Method"), r.header.Values("X-Forwarded-Uri")
	switch method, uri := first(methods), first(uris); {
	case g.envoyPath != "":
		f.Route = r.method + " " + g.envoyPath
	case len(methods) > 1 || len(uris) > 1:
		err = errors.New("X-Forwarded-Method or X-Forwarded-Uri is repeated")
	case strings.ContainsAny(method, "/ \t"):
		err = errors.New("X-Forwarded-Method: must be one HTTP method")
	case method != "" && uri == "":
		err = errors.New("X-Forwarded-Uri: is required with X-Forwarded-Method")
	case uri != "":
		path, query, _ := strings.Cut(uri, "?")
		f.Route, f.MethodAssumed = cmp.Or(method, r.method)+" "+path, method == ""
		return query, nil
	}
	return r.query, err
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
