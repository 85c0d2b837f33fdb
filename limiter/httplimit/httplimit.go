// Package httplimit limits the requests to a net/http handler, either in this
// process ([Local]) or by asking a Quotaline server ([Remote]).
//
// The middleware writes the rate limit headers, responds to a refused request as /check would, and
// waits out a leaky bucket's delay. It holds concurrency slots while the handler runs, and frees them
// even if it panics. A handler can report the final cost with [SetCost] and [SetUnits].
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

// Middleware rate-limits HTTP handlers. It is safe for concurrent use.
type Middleware struct {
	// check returns a refusal as a result, not as an error. Its context is not cancelled when the
	// client disconnects, so that the process learns of every slot that it has to free.
	check       func(context.Context, *http.Request) (*checkResult, error)
	failClosed  bool
	client      *http.Client
	log         *slog.Logger
	logThrottle rate.Sometimes
}

// checkResult is the outcome of a local or remote check.
type checkResult struct {
	wire.Answer
	header      http.Header // the rate limit headers for the client
	reservation reservation // nil if there is nothing to settle
}

type reservation interface {
	extend(ctx context.Context, ttl time.Duration) error
	settle(ctx context.Context, final limiter.Final) error
}

// Option configures a [Middleware].
type Option func(*Middleware)

// FailClosed responds with 503 when a request cannot be checked: the server is unreachable or rejects
// the token, or a local request has no plan. By default such a request is let through unchecked. A
// Redis failure is not such a case, because each rule's OnFailure then decides.
func FailClosed() Option {
	return func(m *Middleware) { m.failClosed = true }
}

// WithLogger replaces the default logger. At most one failure is logged every ten seconds.
func WithLogger(log *slog.Logger) Option {
	return func(m *Middleware) { m.log = log }
}

func newMiddleware(options []Option) *Middleware {
	m := &Middleware{log: slog.Default(), logThrottle: rate.Sometimes{Interval: 10 * time.Second}}
	for _, option := range options {
		option(m)
	}
	return m
}

// Wrap returns a handler that passes on to next only the requests that are allowed.
func (m *Middleware) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := m.check(context.WithoutCancel(r.Context()), r)
		if err != nil {
			m.logFailure("cannot check a request", err)
			result = m.fallbackResult()
		}
		if result.Allowed {
			maps.Copy(w.Header(), result.header)
			m.serve(w, r, result, next)
			return
		}
		result.WriteHeaders(wire.HeaderMap(w.Header()))
		maps.Copy(w.Header(), result.header)
		w.WriteHeader(result.StatusCode())
		_, _ = w.Write(append(result.AppendJSON(nil), '\n')) // fails only if the client has disconnected
	})
}

func (m *Middleware) fallbackResult() *checkResult {
	result := &checkResult{Answer: wire.Answer{Allowed: true, Degraded: true}}
	if m.failClosed {
		result.Refuse(wire.StoreUnavailable, "the request cannot be checked against its limits")
		result.RetryAfter = time.Second.Milliseconds()
	}
	return result
}

func (m *Middleware) serve(w http.ResponseWriter, r *http.Request, result *checkResult, next http.Handler) {
	caller := Caller{Account: result.Account, Plan: result.Plan, Key: result.Key, ExternalID: result.ExternalID}
	state := &requestState{caller: caller, hasReservation: result.reservation != nil}
	if state.hasReservation {
		release := m.holdSlots(r.Context(), result)
		defer func() { release(state.finalAmounts()) }()
	}
	if err := timing.Sleep(r.Context(), time.Duration(result.Delay)*time.Millisecond); err != nil {
		// The client disconnected or a deadline passed. Writing nothing would send a 200.
		http.Error(w, "the request ended while it waited its turn", http.StatusServiceUnavailable)
		return
	}
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestStateKey{}, state)))
}

// holdSlots renews the result's reservation until release is called, which settles it.
func (m *Middleware) holdSlots(ctx context.Context, result *checkResult) (release func(limiter.Final)) {
	ttl := cmp.Or(time.Duration(result.TTL)*time.Millisecond, limiter.DefaultTTL)
	stopRenewing := timing.Renew(ctx, ttl, func(ctx context.Context) {
		if err := result.reservation.extend(ctx, ttl); err != nil && ctx.Err() == nil {
			m.logFailure("cannot extend a reservation", err)
		}
	})
	return func(final limiter.Final) {
		stopRenewing()
		if err := result.reservation.settle(context.WithoutCancel(ctx), final); err != nil {
			m.logFailure("cannot settle a reservation; its initial charge stays, and its slots are held until it expires", err)
		}
	}
}

func (m *Middleware) logFailure(message string, cause error) {
	m.logThrottle.Do(func() { m.log.Error("httplimit: "+message, "cause", cause) })
}

// routeOf omits the query, which no rule reads and which may hold secrets.
func routeOf(r *http.Request) string {
	return r.Method + " " + cmp.Or(r.URL.EscapedPath(), "/")
}

// peerAddress returns the zero address if the peer has none, as on a unix socket.
func peerAddress(r *http.Request) netip.Addr {
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		return peer.Addr()
	}
	address, _ := netip.ParseAddr(r.RemoteAddr) // proxy middleware often removes the port
	return address
}
