// Package check serves /check.
package check

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// Handler serves checks.
type Handler struct {
	Enforcer *enforce.Enforcer
	Auth     *auth.Auth
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

// Register adds /check. The paths below it need [Handler.Before].
func (h *Handler) Register(router gin.IRoutes) {
	router.Match([]string{http.MethodGet, http.MethodHead}, "/check", func(c *gin.Context) {
		h.serveForwarded(c.Writer, c.Request, gateway{})
	})
	router.POST("/check", func(c *gin.Context) { serveTrusted(h, c.Writer, c.Request, h.Enforcer.Check) })
}

// IsCheck reports whether a request is for /check or a path below it.
func IsCheck(r *http.Request) bool {
	return r.URL.Path == "/check" || strings.HasPrefix(r.URL.Path, "/check/")
}

// exchange is the memory of one check, reused by the next.
type exchange struct {
	enforce.Result
	body []byte
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func newExchange() *exchange {
	x := exchanges.Get().(*exchange)
	x.Reset()
	return x
}

// send writes the answer and gives the exchange up.
func (x *exchange) send(w http.ResponseWriter) {
	x.WriteHeaders(headersOf(w))
	x.body = append(x.AppendJSON(x.body[:0]), '\n')
	w.WriteHeader(x.StatusCode())
	_, _ = w.Write(x.body) // a caller that has left needs no answer
	exchanges.Put(x)
}

// headersOf prefers the express lane's own writer, since filling a map with a dozen
// headers and reading it back is a tenth of the work of a check.
func headersOf(w http.ResponseWriter) wire.HeaderWriter {
	if wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter }); ok { // gin's
		w = wrapper.Unwrap()
	}
	if direct, ok := w.(wire.HeaderWriter); ok {
		return direct
	}
	return wire.HeaderMap(w.Header())
}

// serveTrusted answers one of the operator's own servers.
func serveTrusted[Body any](h *Handler, w http.ResponseWriter, r *http.Request, decide func(context.Context, *Body, *enforce.Result)) {
	x := newExchange()
	var body Body
	if h.authorize(r, &x.Answer) && readBody(w, r, wire.MaxCheckBytes, &body, &x.Answer) {
		decide(r.Context(), &body, &x.Result)
	}
	x.send(w)
}

func (h *Handler) authorize(r *http.Request, a *wire.Answer) bool {
	actor, _ := h.Auth.TokenActor(r.Header.Get("Authorization"))
	if actor.MayCheck() != nil {
		a.Refuse(wire.TokenInvalid, "send an admin or check token as a bearer token; a customer's key goes in the body, or to GET /check")
		return false
	}
	return true
}

func readBody[Body any](w http.ResponseWriter, r *http.Request, limit int, body *Body, a *wire.Answer) bool {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuseSize(a, "the body", limit)
		return false
	}
	if err == nil {
		err = wire.Decode(text, body)
	}
	if err != nil {
		a.Refuse(wire.BadRequest, err.Error())
	}
	return err == nil
}

func refuseSize(a *wire.Answer, what string, limit int) {
	a.Refuse(wire.BadRequest, what+" is larger than "+humanize.IBytes(uint64(limit)))
	a.SetStatus(http.StatusRequestEntityTooLarge)
}
