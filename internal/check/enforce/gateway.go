package enforce

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// Forwarded is a client's request as a gateway passes it on.
type Forwarded struct {
	Credentials
	// IPPlan, if set, names the plan to apply to the client's address. Credentials are then ignored.
	IPPlan string
	// Route has no query, which may hold a secret.
	Route string
	// MethodAssumed is set if the gateway did not name the route's method.
	MethodAssumed bool
	Origin        string
	// IsPreflight is set for a CORS preflight from an allowed origin.
	IsPreflight bool
	// Peer is the gateway's address.
	Peer netip.Addr
	ClientAddress
}

// ClientAddress is the address of the nearest hop that is not a trusted proxy.
type ClientAddress struct {
	IP netip.Addr
	// Forwards is set if IP has named further hops, and IsProxy if IP is taken not to be the client's.
	Forwards, IsProxy bool
	// Warning is set if a proxy seems to be misconfigured.
	Warning model.WarningKind
}

// CheckForwarded decides a request that a gateway has forwarded. The plan sets its cost.
func (e *Enforcer) CheckForwarded(ctx context.Context, f *Forwarded, r *Result) {
	r.Reset()
	now := e.Now()
	defer e.observe(r, now)
	subject, user, found := e.identifyClient(ctx, f, now, &r.Answer)
	if found {
		e.recordGatewayWarnings(f, subject, now)
	}
	isExempt, passes := e.checkAccess(subject, &access{
		route: f.Route, methodAssumed: f.MethodAssumed, origin: f.Origin, ip: f.IP, ipForwards: f.Forwards, ipIsProxy: f.IsProxy,
	}, now, r)
	if passes && subject.IsNew() {
		subject, found = e.createAccount(ctx, subject, r)
	}
	if passes && found {
		r.request = newRequest(subject, model.Caller{User: user, IP: f.IP}, now)
		r.request.Route, r.request.SkipPerIP = f.Route, isExempt
		r.request.SkipConcurrency = true // A gateway never says when a request ends.
		_ = e.decide(ctx, subject, r)    // The answer reports an invalid field.
	}
}

// identifyClient finds no subject for a preflight, but allows it.
func (e *Enforcer) identifyClient(ctx context.Context, f *Forwarded, now time.Time, a *wire.Answer) (subject catalog.Subject, user string, found bool) {
	switch {
	case f.IPPlan != "":
		subject, found = e.byPlan(f.IPPlan, a)
		if found && !subject.CountsOnlyAddresses() {
			a.Refuse(wire.BadRequest, fmt.Sprintf(`plan: /check/ip needs a plan whose rules are all "per: ip", which %q is not`, f.IPPlan))
			return catalog.Subject{}, "", false
		}
	case !f.IsEmpty():
		return e.byCredentials(ctx, &f.Credentials, now, a)
	case f.IsPreflight:
		a.Allowed = true
	default:
		subject, found = e.anonymous(a, missingKeyDetail)
	}
	return subject, "", found
}
