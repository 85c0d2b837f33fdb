package check

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
)

// ClientAddress returns the address of the nearest hop that is not a trusted proxy.
func ClientAddress(r *http.Request, trusted []netip.Prefix) netip.Addr {
	address, _ := nearestUntrusted(peerAddress(r), r.Header.Values("X-Forwarded-For"), trusted)
	return address
}

// clientAddress takes the peer for a gateway if it has forwarded a route.
func (h *Handler) clientAddress(r *request, hasRoute bool) enforce.ClientAddress {
	forwardedFor := r.header.Values("X-Forwarded-For")
	address, remaining := nearestUntrusted(r.peer, forwardedFor, h.Enforcer.TrustedProxies)
	isPeer := address == r.peer
	trusted := model.InNetworks(h.Enforcer.TrustedProxies, address)
	client := enforce.ClientAddress{IP: address, Forwards: remaining != ""}
	switch {
	case trusted && remaining != "": // The hop before a trusted proxy is not a valid address.
		client.Warning = model.WarnAddressMissing
	case remaining != "" && (isPeer || address.IsPrivate() || address.IsLoopback()):
		// A public address behind a trusted proxy gets no warning: it may be a client that forges hops.
		client.Warning = model.WarnProxyUntrusted
	case isPeer && len(forwardedFor) == 0 && (trusted || hasOtherProxyHeader(r.header)):
		client.Warning = model.WarnAddressMissing
	}
	client.IsProxy = client.Warning != "" || (isPeer && hasRoute && len(forwardedFor) == 0)
	return client
}

func hasOtherProxyHeader(h header) bool {
	return len(h.Values("Forwarded")) > 0 || len(h.Values("X-Real-Ip")) > 0
}

// nearestUntrusted walks X-Forwarded-For from its end to the first untrusted address. It also
// returns the remaining hops. Each proxy appends only its own peer, so those hops may be forged.
func nearestUntrusted(peer netip.Addr, forwardedFor []string, trusted []netip.Prefix) (address netip.Addr, remaining string) {
	address, remaining = peer, strings.Join(forwardedFor, ",")
	for remaining != "" && model.InNetworks(trusted, address) {
		comma := strings.LastIndexByte(remaining, ',')
		hop, err := model.ParseAddress(remaining[comma+1:])
		if err != nil {
			break
		}
		address, remaining = hop, remaining[:max(comma, 0)]
	}
	return address, remaining
}
