package check

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// ClientAddress returns the address of the nearest hop that is not a trusted proxy.
func ClientAddress(r *http.Request, trusted []netip.Prefix) netip.Addr {
	address, _ := nearestUntrusted(peerAddress(r), r.Header.Values("X-Forwarded-For"), trusted)
	return address
}

// clientAddress returns the client's address, and a warning if the address looks like a proxy's.
func (h *Handler) clientAddress(r *request) (netip.Addr, model.WarningKind) {
	forwardedFor := r.header.Values("X-Forwarded-For")
	address, remaining := nearestUntrusted(r.peer, forwardedFor, h.TrustedProxies)
	isPeer := address == r.peer
	trusted := isTrusted(address, h.TrustedProxies)
	switch {
	case trusted && remaining != "": // the hop before a trusted proxy is not a valid address
		return address, model.WarnAddressMissing
	case remaining != "" && (isPeer || address.IsPrivate() || address.IsLoopback()):
		// A public address behind a trusted proxy gets no warning: it may be a client that forges hops.
		return address, model.WarnProxyUntrusted
	case isPeer && len(forwardedFor) == 0 && (trusted || hasOtherProxyHeader(r.header)):
		return address, model.WarnAddressMissing
	}
	return address, ""
}

func hasOtherProxyHeader(h header) bool {
	return len(h.Values("Forwarded")) > 0 || len(h.Values("X-Real-Ip")) > 0
}

// nearestUntrusted walks X-Forwarded-For from its end to the first untrusted address. It also
// returns the remaining hops. Each proxy appends only its own peer, so those hops may be forged.
func nearestUntrusted(peer netip.Addr, forwardedFor []string, trusted []netip.Prefix) (address netip.Addr, remaining string) {
	address, remaining = peer, strings.Join(forwardedFor, ",")
	for remaining != "" && isTrusted(address, trusted) {
		comma := strings.LastIndexByte(remaining, ',')
		hop, err := model.ParseAddress(remaining[comma+1:])
		if err != nil {
			break
		}
		address, remaining = hop, remaining[:max(comma, 0)]
	}
	return address, remaining
}

func isTrusted(address netip.Addr, trusted []netip.Prefix) bool {
	return slices.ContainsFunc(trusted, func(network netip.Prefix) bool { return network.Contains(address) })
}
