package alerts

import (
	"fmt"
	"net/netip"
	"slices"
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")

	// notPublic lists the ranges that netip reports as public global unicast, but that are not
	// publicly routable.
	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),     // this network
		netip.MustParsePrefix("100.64.0.0/10"), // shared: carriers, clouds and VPNs
		netip.MustParsePrefix("192.0.0.0/24"),  // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"), // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),   // reserved
		netip.MustParsePrefix("2001::/23"),     // protocol assignments, Teredo among them
		netip.MustParsePrefix("2002::/16"),     // 6to4, which wraps any IPv4 address
	}
)

// CheckPublic returns an error for an address that is private, link-local, loopback or otherwise
// not publicly routable, including such an IPv4 address embedded in an IPv6 address.
func CheckPublic(address netip.Addr) error {
	bare := address.Unmap().WithZone("")
	if nat64.Contains(bare) {
		bare = netip.AddrFrom4([4]byte(bare.AsSlice()[12:]))
	}
	isListed := slices.ContainsFunc(notPublic, func(network netip.Prefix) bool { return network.Contains(bare) })
	if isListed || !bare.IsGlobalUnicast() || bare.IsPrivate() || (bare.Is6() && !globalIPv6.Contains(bare)) {
		return fmt.Errorf("%s is not a public address; to allow it, start the server with --allow-private-webhooks", address)
	}
	return nil
}
