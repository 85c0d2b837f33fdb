package accesslog

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// hostName requires a dot, because any stray word is a valid name without one.
var hostName = regexp.MustCompile(`^(?i:localhost|(?:[a-z\d_][a-z\d_-]*\.)+[a-z][a-z\d-]+\.?)$`)

// addressIn returns the text's IP address, or the zero value if it is none.
func addressIn(text string) netip.Addr {
	if !strings.ContainsAny(text, ".:") {
		return netip.Addr{}
	}
	address, _ := model.ParseAddress(text)
	return address
}

// clientIn reads the field that holds the client's address. Behind proxies, a
// server may log all of X-Forwarded-For there, which starts with the client and
// goes on with the proxies. A private address at its start usually comes from a
// proxy in the client's own network, so the first public address is preferred.
func clientIn(field string) netip.Addr {
	if !strings.Contains(field, ",") {
		return addressIn(field)
	}
	var first netip.Addr
	for hop := range strings.SplitSeq(field, ",") {
		address := addressIn(hop)
		if address.IsGlobalUnicast() && !address.IsPrivate() {
			return address
		}
		if !first.IsValid() {
			first = address
		}
	}
	return first
}

// lastHop returns the last item of a list such as X-Forwarded-For, which is the
// one that a client cannot forge.
func lastHop(list string) string {
	return strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
}

// withoutPort is for formats that always add a port, even to an IPv6 address
// without brackets.
func withoutPort(address string) string {
	if colon := strings.LastIndexByte(address, ':'); colon >= 0 {
		return address[:colon]
	}
	return address
}
