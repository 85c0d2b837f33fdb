// Package check serves /check.
package check

import (
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"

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
	router.POST("/check", func(c *gin.Context) { h.serveTrusted(c.Writer, c.Request) })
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
	x.SetHeaders(w.Header())
	x.body = append(x.AppendJSON(x.body[:0]), '\n')
	w.WriteHeader(x.StatusCode())
	_, _ = w.Write(x.body) // a caller that has left needs no answer
	exchanges.Put(x)
}

func (h *Handler) serveTrusted(w http.ResponseWriter, r *http.Request) {
	x := newExchange()
	var check wire.Check
	if h.authorize(r, &x.Answer) && readBody(w, r, &check, &x.Answer) {
		h.Enforcer.Check(r.Context(), &check, &x.Result)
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

func readBody(w http.ResponseWriter, r *http.Request, check *wire.Check, a *wire.Answer) bool {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxCheckBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		a.Refuse(wire.BadRequest, "the body is larger than "+strconv.Itoa(wire.MaxCheckBytes>>10)+" KiB")
		a.SetStatus(http.StatusRequestEntityTooLarge)
		return false
	}
	if err == nil {
		err = wire.Decode(text, check)
	}
	if err != nil {
		a.Refuse(wire.BadRequest, err.Error())
	}
	return err == nil
}
