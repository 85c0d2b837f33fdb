// Package check serves /check and the paths below it. It is the first stop of every check:
//
//  1. [Handler.NetHTTP] or [Handler.FastHTTP] adapts the server's request, and Handler.serve routes it.
//  2. serveForwarded (gateway.go) reads a gateway's check from the headers, with credentials.go and
//     cors.go. authenticated.go and batch.go read JSON from the operator's own servers, which must send a token.
//  3. [enforce.Enforcer] decides the check. Package internal/check/enforce is the next stop.
//  4. send writes the [wire.Answer] as the status, headers and body.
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
}

// request is an HTTP request, whichever server read it.
type request struct {
	method string
	// path and query are exactly as the client sent them, neither decoded nor cleaned.
	path, query string
	header      header
	peer        netip.Addr
	body        io.Reader
}

// header returns all values of a request header, given its canonical name.
type header interface {
	Values(name string) []string
}

// responseWriter takes the headers of a response, and then its status and body.
// The body is valid only during the call.
type responseWriter interface {
	wire.HeaderWriter
	Send(status int, body []byte)
}

// splitTarget returns the path and the query of a request target without decoding them.
func splitTarget(target string) (path, query string) {
	if !strings.HasPrefix(target, "/") { // a client that treats this server as a proxy sends an absolute URL
		if absolute, err := url.ParseRequestURI(target); err == nil {
			return absolute.EscapedPath(), absolute.RawQuery
		}
	}
	path, query, _ = strings.Cut(target, "?")
	return path, query
}

func isCheckPath(path string) bool {
	return path == "/check" || strings.HasPrefix(path, "/check/")
}

// serve routes and answers a request to /check or a path below it.
func (h *Handler) serve(ctx context.Context, w responseWriter, r *request) {
	rest := strings.TrimPrefix(strings.TrimPrefix(r.path, "/check"), "/")
	gateway, isGateway := parseGateway(rest)
	needsToken := rest == "batch" || rest == "settle" || rest == "extend"
	switch {
	case rest == "" && r.method == http.MethodPost:
		serveAuthenticated(ctx, h, w, r, h.Enforcer.Check)
	case r.path == "/check" && r.method != http.MethodGet && r.method != http.MethodHead:
		rejectMethod(w, r, "GET, HEAD, POST")
	case isGateway:
		h.serveForwarded(ctx, w, r, gateway)
	case !needsToken:
		rejectRequest(w, http.StatusNotFound, "checks go to /check or /check/ip/{plan}, either followed by /nginx or /envoy/")
	case r.method != http.MethodPost:
		rejectMethod(w, r, http.MethodPost)
	case rest == "settle":
		serveAuthenticated(ctx, h, w, r, h.Enforcer.Settle)
	case rest == "extend":
		serveAuthenticated(ctx, h, w, r, h.Enforcer.Extend)
	default:
		h.serveBatch(ctx, w, r)
	}
}

func rejectMethod(w responseWriter, r *request, allowed string) {
	w.PutHeader("Allow", []byte(allowed))
	rejectRequest(w, http.StatusMethodNotAllowed, r.path+" takes "+allowed)
}

func rejectRequest(w responseWriter, status int, detail string) {
	result := newResult()
	result.Refuse(wire.BadRequest, detail)
	result.SetStatus(status)
	send(w, result)
}

// resultPool reuses the memory of a check for later checks.
var resultPool = sync.Pool{New: func() any { return new(enforce.Result) }}

func newResult() *enforce.Result {
	result := resultPool.Get().(*enforce.Result)
	result.Reset()
	return result
}

// bodyPool is separate from resultPool, because a result drops out of the CPU's cache while it
// waits for Redis.
var bodyPool = sync.Pool{New: func() any { return new([]byte) }}

// send writes the answer and returns the result to its pool.
func send(w responseWriter, result *enforce.Result) {
	result.WriteHeaders(w)
	body := bodyPool.Get().(*[]byte)
	*body = append(result.AppendJSON((*body)[:0]), '\n')
	w.Send(result.StatusCode(), *body)
	bodyPool.Put(body)
	resultPool.Put(result)
}
