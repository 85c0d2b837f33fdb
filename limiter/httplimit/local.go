package httplimit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Local returns middleware that checks requests in this process. The describe function returns a
// request's subject and plan; Route and IP default to those of the HTTP request. It must trust only
// authenticated data, because a client that can invent subjects is not limited at all.
func Local(limits *limiter.Limiter, describe func(*http.Request) limiter.Request, options ...Option) *Middleware {
	m := newMiddleware(options)
	m.check = func(ctx context.Context, r *http.Request) (*checkResult, error) {
		request := describe(r)
		request.Route = cmp.Or(request.Route, routeOf(r))
		request.IP = cmp.Or(request.IP, peerAddress(r))
		if request.Plan == nil {
			return nil, errors.New("the describe function returned a request without a plan")
		}
		result := &checkResult{Answer: wire.Answer{Account: request.Account, Plan: request.Plan.Name(), Key: request.Key}, header: http.Header{}}
		decision, err := limits.Check(ctx, request)
		if err != nil { // the client may have caused the error, so this must not fail open
			result.Refuse(wire.BadRequest, err.Error())
			return result, nil
		}
		if decision.Failure != nil {
			m.logFailure("checks are degraded", decision.Failure)
		}
		result.SetDecision(decision)
		result.WriteLimitHeaders(wire.HeaderMap(result.header))
		if decision.Reservation != nil {
			result.reservation = localReservation{limits, decision.Reservation}
			result.TTL = request.TTL.Milliseconds()
		}
		return result, nil
	}
	return m
}

// ByAddress limits every request by its peer's IP address, under one plan. Behind a proxy, write a
// function that sets IP from the address that the proxy forwards.
func ByAddress(plan *limiter.Plan) func(*http.Request) limiter.Request {
	return func(*http.Request) limiter.Request { return limiter.Request{Plan: plan} }
}

type localReservation struct {
	limits      *limiter.Limiter
	reservation *limiter.Reservation
}

func (r localReservation) extend(ctx context.Context, ttl time.Duration) error {
	_, err := r.limits.Extend(ctx, r.reservation, ttl)
	return err
}

func (r localReservation) settle(ctx context.Context, final limiter.Final) error {
	_, err := r.limits.Settle(ctx, r.reservation, final)
	return err
}
