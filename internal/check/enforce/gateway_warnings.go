package enforce

import (
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
)

// warningLifetime is how long a warning is shown after the last check that caused it.
const warningLifetime = 10 * time.Minute

// gatewayWarnings keeps a recent example of each way to misconfigure a gateway.
type gatewayWarnings struct {
	route, untrusted, address atomic.Pointer[gatewayWarning]
}

type gatewayWarning struct {
	kind   model.WarningKind
	plan   string
	sender netip.Addr
	seenAt time.Time
}

// recordGatewayWarnings records a warning if a check lacks the route or address that its plan needs.
func (e *Enforcer) recordGatewayWarnings(f *Forwarded, subject catalog.Subject, now time.Time) {
	record := func(latest *atomic.Pointer[gatewayWarning], kind model.WarningKind, sender netip.Addr) {
		e.Metrics.Misconfigured(kind)
		if last := latest.Load(); last == nil || now.Sub(last.seenAt) >= time.Second {
			latest.Store(&gatewayWarning{kind: kind, plan: subject.Plan().Name, sender: sender, seenAt: now})
		}
	}
	if (f.Route == "" && subject.NeedsRoute()) || (f.MethodAssumed && subject.NeedsMethod()) {
		record(&e.gateways.route, model.WarnRouteMissing, f.Peer)
	}
	switch {
	case f.Warning == "":
	case !subject.NeedsAddress() && (f.Route == "" || !e.Catalog.HasNetworks()): // A check by hand names no route.
	case f.Warning == model.WarnProxyUntrusted:
		record(&e.gateways.untrusted, f.Warning, f.IP)
	default:
		record(&e.gateways.address, f.Warning, f.IP)
	}
}

// Warnings describes the gateways that have recently omitted something that a plan needs, and an issuer that cannot be reached.
func (e *Enforcer) Warnings() (warnings []model.Warning) {
	if e.JWTs != nil {
		if err := e.JWTs.Failure(); err != nil {
			warnings = append(warnings, model.Warning{
				Kind:    model.WarnJWTKeysStale,
				Message: fmt.Sprintf("The signing keys of --jwt-issuer cannot be fetched (%.200s). Until they can, a token passes only if its key was fetched earlier.", err),
			})
		}
	}
	for _, w := range []*gatewayWarning{e.gateways.route.Load(), e.gateways.untrusted.Load(), e.gateways.address.Load()} {
		if w != nil && e.Now().Sub(w.seenAt) < warningLifetime {
			warnings = append(warnings, model.Warning{Kind: w.kind, Message: w.message()})
		}
	}
	return warnings
}

func (w *gatewayWarning) message() string {
	switch w.kind {
	case model.WarnRouteMissing:
		return fmt.Sprintf("Checks from %s do not name their method and path, so they miss route rules and costs of the plan %q. "+
			"Have the gateway send X-Forwarded-Method and X-Forwarded-Uri.", w.sender, w.plan)
	case model.WarnProxyUntrusted:
		return fmt.Sprintf("%s forwards for other addresses but is not a trusted proxy, so its clients on the plan %q all have its address. "+
			"If that proxy is yours, add it to --trusted-proxies.", w.sender, w.plan)
	default:
		return fmt.Sprintf("Checks from the proxy %s name no client in X-Forwarded-For, so its clients on the plan %q all have its address. "+
			"Have it send X-Forwarded-For, and see that it is in --trusted-proxies; Forwarded and X-Real-IP are not read.", w.sender, w.plan)
	}
}
