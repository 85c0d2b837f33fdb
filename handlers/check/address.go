package check

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// ClientAddress returns the nearest hop that is not a trusted proxy.
func ClientAddress(r *http.Request, trusted []netip.Prefix) netip.Addr {
	address, _ := nearestUntrusted(peerOf(r), r.Header.Values("X-Forwarded-For"), trusted)
	return address
}

// clientOf returns the client's address, with a warning if that looks like a proxy's.
func (h *Handler) clientOf(r *request) (netip.Addr, model.WarningKind) {
	forwardedFor := r.header.Values("X-Forwarded-For")
	address, beyond := nearestUntrusted(r.peer, forwardedFor, h.TrustedProxies)
	isPeer, trusted := address == r.peer, isTrusted(address, h.TrustedProxies)
	switch {
	case trusted && beyond != "": // what it forwards for is no address
		return address, model.WarnAddressMissing
	case beyond != "" && (isPeer || address.IsPrivate() || address.IsLoopback()):
		// Behind a trusted proxy, a public address may just be a client that invents hops.
		return address, model.WarnProxyUntrusted
	case isPeer && len(forwardedFor) == 0 && (trusted || namesClientOtherwise(r.header)):
		return address, model.WarnAddressMissing
	}
	return address, ""
}

func namesClientOtherwise(h header) bool {
	return len(h.Values("Forwarded")) > 0 || len(h.Values("X-Real-Ip")) > 0
}

// nearestUntrusted walks X-Forwarded-For from its end. Each proxy appends its peer,
// so the hops beyond the first untrusted one, which it also returns, may be invented.
func nearestUntrusted(peer netip.Addr, forwardedFor []string, trusted []netip.Prefix) (address netip.Addr, beyond string) {
	address, beyond = peer, strings.Join(forwardedFor, ",")
	for beyond != "" && isTrusted(address, trusted) {
		comma := strings.LastIndexByte(beyond, ',')
		hop, err := model.ParseAddress(beyond[comma+1:])
		if err != nil {
			break
		}
		address, beyond = hop, beyond[:max(comma, 0)]
	}
	return address, beyond
}

func isTrusted(address netip.Addr, trusted []netip.Prefix) bool {
	return slices.ContainsFunc(trusted, func(network netip.Prefix) bool { return network.Contains(address) })
}
