package check

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// ClientAddress returns the nearest hop that is not a trusted proxy. Each proxy
// appends its peer to X-Forwarded-For, so all to the left of that may be invented.
func ClientAddress(r *http.Request, trusted []netip.Prefix) netip.Addr {
	address, _ := model.ParseAddress(r.RemoteAddr) // net/http wrote it
	if len(trusted) == 0 {
		return address
	}
	hops := strings.Join(r.Header["X-Forwarded-For"], ",")
	for hops != "" && slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(address) }) {
		comma := strings.LastIndexByte(hops, ',')
		hop, err := model.ParseAddress(hops[comma+1:])
		if err != nil {
			break
		}
		address, hops = hop, hops[:max(comma, 0)]
	}
	return address
}
