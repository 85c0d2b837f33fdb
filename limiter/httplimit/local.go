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

// Local returns middleware that decides in this process. Describe says whose a
// request is, and under which plan; a Route or IP that it leaves out is the
// request's own. It must believe only what has been authenticated, since a
// client that can invent a subject has no limit.
func Local(limits *limiter.Limiter, describe func(*http.Request) limiter.Request, options ...Option) *Middleware {
	m := newMiddleware(options)
	m.decide = func(ctx context.Context, r *http.Request) (*verdict, error) {
		request := describe(r)
		request.Route, request.IP = cmp.Or(request.Route, routeOf(r)), cmp.Or(request.IP, peerOf(r))
		if request.Plan == nil {
			return nil, errors.New("the request was described without a plan")
		}
		v := &verdict{Answer: wire.Answer{Account: request.Account, Plan: request.Plan.Name(), Key: request.Key}, header: http.Header{}}
		decision, err := limits.Check(ctx, request)
		if err != nil { // the client may have caused it, so it must not open the limiter
			v.Refuse(wire.BadRequest, err.Error())
			return v, nil
		}
		if decision.Failure != nil {
			m.warn("checks are degraded", decision.Failure)
		}
		v.Describe(decision)
		v.WriteLimitHeaders(wire.HeaderMap(v.header))
		if decision.Reservation != nil {
			v.reservation, v.TTL = localReservation{limits, decision.Reservation}, request.TTL.Milliseconds()
		}
		return v, nil
	}
	return m
}

// ByAddress describes every request as its peer's, under one plan. Behind a
// proxy, write a function that sets IP from what the proxy passes on.
func ByAddress(plan *limiter.Plan) func(*http.Request) limiter.Request {
	return func(*http.Request) limiter.Request { return limiter.Request{Plan: plan} }
}

type localReservation struct {
	limits *limiter.Limiter
	held   *limiter.Reservation
}

func (r localReservation) extend(ctx context.Context, ttl time.Duration) error {
	_, err := r.limits.Extend(ctx, r.held, ttl)
	return err
}

func (r localReservation) settle(ctx context.Context, final limiter.Final) error {
	_, err := r.limits.Settle(ctx, r.held, final)
	return err
}
