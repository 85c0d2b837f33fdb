package accesslog

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// hostName requires a dot, because otherwise almost any word would be a valid host name.
var hostName = regexp.MustCompile(`^(?i:localhost|(?:[a-z\d_][a-z\d_-]*\.)+[a-z][a-z\d-]+\.?)$`)

// parseAddress returns the zero value if the text is not an IP address.
func parseAddress(text string) netip.Addr {
	if !strings.ContainsAny(text, ".:") {
		return netip.Addr{}
	}
	address, _ := model.ParseAddress(text)
	return address
}

// parseClientAddress parses the field that holds the client's address. Behind proxies, a server may log
// the whole X-Forwarded-For list there: the client, then the proxies. A private address at the start
// usually comes from a proxy in the client's own network, so the first public address wins.
func parseClientAddress(field string) netip.Addr {
	if !strings.Contains(field, ",") {
		return parseAddress(field)
	}
	var first netip.Addr
	for hop := range strings.SplitSeq(field, ",") {
		address := parseAddress(hop)
		if address.IsGlobalUnicast() && !address.IsPrivate() {
			return address
		}
		if !first.IsValid() {
			first = address
		}
	}
	return first
}

// lastHop returns the last item of a list such as X-Forwarded-For. A client cannot forge that item.
func lastHop(list string) string {
	return strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
}

// withoutPort is for formats that always append a port, even to an IPv6 address without brackets.
func withoutPort(address string) string {
	if colon := strings.LastIndexByte(address, ':'); colon >= 0 {
		return address[:colon]
	}
	return address
}
