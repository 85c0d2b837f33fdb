// Package httplimit limits the requests to a net/http handler, either in this
// process ([Local]) or by asking a Quotaline server ([Remote]).
//
// The middleware writes the rate limit headers, answers a refusal as /check
// would, and serves a leaky bucket's delay. It holds concurrency slots for as
// long as the handler runs, and frees them however that ends. A handler can
// report what the request cost in the end with [SetCost] and [SetUnits].
package httplimit

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/timing"
)

// Middleware is safe for concurrent use.
type Middleware struct {
	// decide gives no error for a refusal. Its context outlives the client, so
	// that no slot is taken without this process hearing of it.
	decide     func(context.Context, *http.Request) (*verdict, error)
	failClosed bool
	client     *http.Client
	log        *slog.Logger
	warning    rate.Sometimes
}

// verdict is an answer, wherever it was decided.
type verdict struct {
	wire.Answer
	header      http.Header // those that tell the client where it stands
	reservation reservation // or nil
}

type reservation interface {
	extend(ctx context.Context, ttl time.Duration) error
	settle(ctx context.Context, final limiter.Final) error
}

// Option configures a [Middleware].
type Option func(*Middleware)

// FailClosed answers 503 when there is no decision: the server cannot be
// reached or refuses the token, or a local request has no plan. By default such
// a request goes ahead unchecked. When only Redis fails there is a decision,
// which follows each rule's OnFailure.
func FailClosed() Option {
	return func(m *Middleware) { m.failClosed = true }
}

// WithLogger replaces the default logger, which is told of failures at most
// once in ten seconds.
func WithLogger(log *slog.Logger) Option {
	return func(m *Middleware) { m.log = log }
}

func newMiddleware(options []Option) *Middleware {
	m := &Middleware{log: slog.Default(), warning: rate.Sometimes{Interval: 10 * time.Second}}
	for _, option := range options {
		option(m)
	}
	return m
}

// Wrap returns a handler that passes on to next only the requests that are allowed.
func (m *Middleware) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, err := m.decide(context.WithoutCancel(r.Context()), r)
		if err != nil {
			m.warn("cannot check a request", err)
			v = m.undecided()
		}
		if v.Allowed {
			maps.Copy(w.Header(), v.header)
			m.serve(w, r, v, next)
			return
		}
		v.WriteHeaders(wire.HeaderMap(w.Header()))
		maps.Copy(w.Header(), v.header)
		w.WriteHeader(v.StatusCode())
		_, _ = w.Write(append(v.AppendJSON(nil), '\n')) // a client that has left needs no answer
	})
}

func (m *Middleware) undecided() *verdict {
	v := &verdict{Answer: wire.Answer{Allowed: true, Degraded: true}}
	if m.failClosed {
		v.Refuse(wire.StoreUnavailable, "the request cannot be checked against its limits")
		v.RetryAfter = time.Second.Milliseconds()
	}
	return v
}

func (m *Middleware) serve(w http.ResponseWriter, r *http.Request, v *verdict, next http.Handler) {
	admitted := &admission{caller: Caller{Account: v.Account, Plan: v.Plan, Key: v.Key}, settles: v.reservation != nil}
	if admitted.settles {
		release := m.hold(r.Context(), v)
		defer func() { release(admitted.reported()) }()
	}
	if err := timing.Sleep(r.Context(), time.Duration(v.Delay)*time.Millisecond); err != nil {
		// The client has left, or a deadline has passed, and then it must not see a 200.
		http.Error(w, "the request ended while it waited its turn", http.StatusServiceUnavailable)
		return
	}
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), admissionKey{}, admitted)))
}

// hold keeps a verdict's slots until release is called.
func (m *Middleware) hold(ctx context.Context, v *verdict) (release func(limiter.Final)) {
	ttl := cmp.Or(time.Duration(v.TTL)*time.Millisecond, limiter.DefaultTTL)
	stop := timing.Renew(ctx, ttl, func(ctx context.Context) {
		if err := v.reservation.extend(ctx, ttl); err != nil && ctx.Err() == nil {
			m.warn("cannot extend a reservation", err)
		}
	})
	return func(final limiter.Final) {
		stop()
		if err := v.reservation.settle(context.WithoutCancel(ctx), final); err != nil {
			m.warn("cannot settle a reservation; it keeps its charge, and its slots until it expires", err)
		}
	}
}

func (m *Middleware) warn(problem string, cause error) {
	m.warning.Do(func() { m.log.Error("httplimit: "+problem, "cause", cause) })
}

// routeOf leaves out the query, which no rule reads and which may hold secrets.
func routeOf(r *http.Request) string {
	return r.Method + " " + cmp.Or(r.URL.EscapedPath(), "/")
}

// peerOf returns the zero address for a peer that has none, as on a unix socket.
func peerOf(r *http.Request) netip.Addr {
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		return peer.Addr()
	}
	address, _ := netip.ParseAddr(r.RemoteAddr) // as middleware for proxies rewrites it
	return address
}
