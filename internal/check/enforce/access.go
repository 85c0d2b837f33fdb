package enforce

import (
	"net/netip"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// maxDeniedValueBytes bounds the route or origin that a denial repeats.
const maxDeniedValueBytes = 200

// access holds the parts of a check that the list of networks and a key's restrictions look at.
type access struct {
	route, origin string
	methodAssumed bool
	ip            netip.Addr
	// ipForwards is set if ip passes on requests for others, and ipIsProxy if it is known not to be the client's.
	ipForwards, ipIsProxy bool
	// isRecorded is set for a past check, whose address and origin were not kept.
	isRecorded bool
	isPeek     bool
}

// denial is the cause of a 403, and the check's value that led to it.
type denial struct {
	reason       wire.Reason
	cause, value string
}

// checkAccess refuses a check whose address is blocked, or whose key is paused or restricted to other uses.
// The subject is zero if there is none, since a block applies to anyone.
func (e *Enforcer) checkAccess(subject catalog.Subject, a *access, now time.Time, r *Result) (isExempt, passes bool) {
	action := e.networkAction(a, now)
	denied := a.denialByKey(subject)
	if action == model.Block {
		denied = &denial{wire.AddressBlocked, "the address is blocked", a.ip.String()}
	}
	if denied != nil {
		e.deny(subject, denied, a.isPeek, now, r)
	}
	return action == model.Exempt, denied == nil
}

func (e *Enforcer) networkAction(a *access, now time.Time) model.NetworkAction {
	// Exempting a proxy would exempt everyone behind it.
	mayExempt := !a.ipForwards && !a.ipIsProxy && !model.InNetworks(e.TrustedProxies, a.ip)
	return e.Catalog.NetworkAction(a.ip, mayExempt, now)
}

func (a *access) denialByKey(subject catalog.Subject) *denial {
	key, matcher := subject.GuardedKey()
	switch {
	case key == nil:
		return nil
	case key.Paused:
		return &denial{reason: wire.KeyPaused, cause: "the key is paused"}
	case len(key.Routes) > 0 && strings.TrimSpace(a.route) == "":
		return restricted("the key is restricted to certain routes, and the request's route is not known", "")
	case len(key.Routes) > 0 && !matcher.HasRoute(a.route):
		withoutQuery, _, _ := strings.Cut(a.route, "?") // A query may hold a secret.
		return restricted("the key may not be used for this route", withoutQuery)
	case len(key.Routes) > 0 && a.methodAssumed && !matcher.HasRoute(a.path()): // A key for GET must not pass on a guess.
		return restricted("the key is restricted to certain methods, and the request's method is not known", a.path())
	case a.isRecorded:
		return nil
	case len(key.Networks) > 0 && (!a.ip.IsValid() || a.ipIsProxy):
		return restricted("the key is restricted to certain networks, and the client's address is not known", "")
	case len(key.Networks) > 0 && !matcher.HasAddress(a.ip):
		return restricted("the key may not be used from this address", a.ip.String())
	case len(key.Origins) > 0 && a.origin == "":
		return restricted("the key is restricted to certain origins, and the request has no Origin header", "")
	case len(key.Origins) > 0 && !model.MatchesOrigin(key.Origins, a.origin):
		return restricted("the key may not be used from this origin", a.origin)
	}
	return nil
}

// path returns a gateway's route without its method.
func (a *access) path() string {
	_, path, _ := strings.Cut(a.route, " ")
	return path
}

func restricted(cause, value string) *denial {
	return &denial{wire.KeyRestricted, cause, value}
}

// deny replaces the answer with a 403, and keeps its cause for the account's pages.
func (e *Enforcer) deny(subject catalog.Subject, d *denial, isPeek bool, now time.Time, r *Result) {
	r.Reset()
	if d.reason != wire.AddressBlocked { // A blocked caller does not learn whether its key is valid.
		r.setSubjectNames(subject)
	}
	detail, value := d.cause, strings.Clone(model.Shorten(d.value, maxDeniedValueBytes))
	if value != "" {
		detail += ": " + value
	}
	r.Refuse(d.reason, detail)
	if subject.Account() != nil && !subject.IsNew() && !isPeek {
		e.Usage.RecordDenial(subject.Scope(), model.Denial{At: now, Reason: string(d.reason), Cause: d.cause, Value: value})
	}
}
