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
	// APIKey and Bearer are the two places where a client may put its key.
	APIKey, Bearer string
	// IPPlan, if set, names the plan to apply to the client's address. Keys are then ignored.
	IPPlan string
	Route  string
	// MethodAssumed is set if the gateway did not name the route's method.
	MethodAssumed bool
	// Peer is the gateway's address, and IP is the client's.
	Peer, IP netip.Addr
	// AddressWarning is set if IP looks like a proxy's address.
	AddressWarning model.WarningKind
}

// CheckForwarded decides a request that a gateway has forwarded. The plan sets its cost.
func (e *Enforcer) CheckForwarded(ctx context.Context, f *Forwarded, r *Result) {
	r.Reset()
	now := e.Now()
	defer e.observe(r, now)
	if subject, found := e.identifyClient(f, now, &r.Answer); found {
		e.recordGatewayWarnings(f, subject, now)
		r.request = subject.Request(now)
		r.request.Route, r.request.IP = f.Route, f.IP
		r.request.SkipConcurrency = true // a gateway never says when a request ends
		_ = e.decide(ctx, subject, r)    // The answer reports an invalid field.
	}
}

func (e *Enforcer) identifyClient(f *Forwarded, now time.Time, a *wire.Answer) (catalog.Subject, bool) {
	switch {
	case f.IPPlan != "":
		subject, found := e.byPlan(f.IPPlan, a)
		if found && !subject.CountsOnlyAddresses() {
			a.Refuse(wire.BadRequest, fmt.Sprintf(`plan: /check/ip needs a plan whose rules are all "per: ip", which %q is not`, f.IPPlan))
			return subject, false
		}
		return subject, found
	case f.APIKey == "" && f.Bearer == "":
		return e.anonymous(a, "send a key in X-API-Key or as a bearer token")
	case f.APIKey == "":
		return e.byKey(f.Bearer, now, a)
	}
	subject, found := e.byKey(f.APIKey, now, a)
	if found && f.Bearer != "" {
		// With two different keys, the upstream could serve one of them while the other is charged.
		if other, known := e.Catalog.ByKey(f.Bearer, now); known && other.Scope() != subject.Scope() {
			a.Refuse(wire.KeyInvalid, "X-API-Key and Authorization hold two different keys")
			return subject, false
		}
	}
	return subject, found
}

func (e *Enforcer) byKey(secret string, now time.Time, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByKey(secret, now)
	if !found {
		a.Refuse(wire.KeyInvalid, "the key is unknown, revoked or expired")
	}
	return subject, found
}

func (e *Enforcer) byPlan(name string, a *wire.Answer) (catalog.Subject, bool) {
	subject, found := e.Catalog.ByPlan(name)
	if !found {
		a.Refuse(wire.SubjectUnknown, "plan: "+model.NotFound(model.KindPlan, name).Error())
	}
	return subject, found
}

func (e *Enforcer) anonymous(a *wire.Answer, missingDetail string) (catalog.Subject, bool) {
	subject, found := e.Catalog.Anonymous()
	if !found {
		a.Refuse(wire.KeyMissing, missingDetail)
	}
	return subject, found
}
