// Package check serves /check and the paths below it. [Handler] knows no HTTP
// server: net/http and fasthttp each reach it through a thin adapter.
package check

import (
	"context"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// Handler serves checks.
type Handler struct {
	Enforcer *enforce.Enforcer
	Auth     *auth.Auth
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

// request is an HTTP request, whichever server read it.
type request struct {
	method string
	// path is as the client wrote it, neither decoded nor cleaned.
	path   string
	header header
	peer   netip.Addr
	body   io.Reader
}

// header gives every value of a request's header, by its canonical name.
type header interface {
	Values(name string) []string
}

// responseWriter takes the headers of a response, and then its status and body.
// The body is valid only during the call.
type responseWriter interface {
	wire.HeaderWriter
	Send(status int, body []byte)
}

// pathOf returns the path of a request target, with its escapes as they are.
func pathOf(target string) string {
	if !strings.HasPrefix(target, "/") { // a client that takes us for a proxy sends a whole URL
		if absolute, err := url.ParseRequestURI(target); err == nil {
			return absolute.EscapedPath()
		}
	}
	path, _, _ := strings.Cut(target, "?")
	return path
}

func isCheckPath(path string) bool {
	return path == "/check" || strings.HasPrefix(path, "/check/")
}

// serve answers a request whose path [isCheckPath].
func (h *Handler) serve(ctx context.Context, w responseWriter, r *request) {
	rest := strings.TrimPrefix(strings.TrimPrefix(r.path, "/check"), "/")
	gateway, isGateway := parseGateway(rest)
	isCall := rest == "batch" || rest == "settle" || rest == "extend"
	switch {
	case rest == "" && r.method == http.MethodPost:
		serveTrusted(ctx, h, w, r, h.Enforcer.Check)
	case r.path == "/check" && r.method != http.MethodGet && r.method != http.MethodHead:
		refuseMethod(w, r, "GET, HEAD, POST")
	case isGateway:
		h.serveForwarded(ctx, w, r, gateway)
	case !isCall:
		refuseRequest(w, http.StatusNotFound, "checks go to /check or /check/ip/{plan}, either followed by /nginx or /envoy/")
	case r.method != http.MethodPost:
		refuseMethod(w, r, http.MethodPost)
	case rest == "settle":
		serveTrusted(ctx, h, w, r, h.Enforcer.Settle)
	case rest == "extend":
		serveTrusted(ctx, h, w, r, h.Enforcer.Extend)
	default:
		h.serveBatch(ctx, w, r)
	}
}

func refuseMethod(w responseWriter, r *request, allowed string) {
	w.PutHeader("Allow", []byte(allowed))
	refuseRequest(w, http.StatusMethodNotAllowed, r.path+" takes "+allowed)
}

func refuseRequest(w responseWriter, status int, detail string) {
	result := newResult()
	result.Refuse(wire.BadRequest, detail)
	result.SetStatus(status)
	send(w, result)
}

// results are the memory of one check each, reused by the next.
var results = sync.Pool{New: func() any { return new(enforce.Result) }}

func newResult() *enforce.Result {
	result := results.Get().(*enforce.Result)
	result.Reset()
	return result
}

// bodies are apart from results, which leave the CPU's cache while they wait for Redis.
var bodies = sync.Pool{New: func() any { return new([]byte) }}

// send writes the answer and gives the result up.
func send(w responseWriter, result *enforce.Result) {
	result.WriteHeaders(w)
	body := bodies.Get().(*[]byte)
	*body = append(result.AppendJSON((*body)[:0]), '\n')
	w.Send(result.StatusCode(), *body)
	bodies.Put(body)
	results.Put(result)
}
