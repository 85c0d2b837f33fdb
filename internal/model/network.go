package model

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// The size limits of the list of networks.
const (
	MaxNetworks          = 100_000
	MaxNetworkNoteLength = 200
)

// NetworkAction is what happens to the checks from a network.
type NetworkAction string

// The actions. The zero value is that of an address in no listed network.
const (
	Block  NetworkAction = "block"
	Exempt NetworkAction = "exempt"
)

// Network is a range of addresses that is blocked, or exempt from the rules per address.
type Network struct {
	ID        int64         `json:"id"`
	CIDR      netip.Prefix  `json:"cidr"`
	Action    NetworkAction `json:"action" enum:"block,exempt"`
	ExpiresAt time.Time     `json:"expires_at,omitzero"`
	Note      string        `json:"note,omitempty"`
	CreatedAt time.Time     `json:"created_at"`
}

// HasExpired reports whether the entry no longer applies.
func (n *Network) HasExpired(now time.Time) bool {
	return deadlinePassed(n.ExpiresAt, now)
}

// AsInput returns the input that resolves to this entry.
func (n *Network) AsInput() NetworkInput {
	in := NetworkInput{CIDR: n.CIDR.String(), Action: n.Action, Note: n.Note}
	if !n.ExpiresAt.IsZero() {
		in.ExpiresAt = DateTimeOf(n.ExpiresAt)
	}
	return in
}

// NetworkInput is a [Network] as a config file, a request or a form gives it.
type NetworkInput struct {
	CIDR      string        `json:"cidr" doc:"A network or a single address" example:"203.0.113.0/24"`
	Action    NetworkAction `json:"action" doc:"block answers 403, and exempt skips the rules that are per ip"`
	ExpiresAt DateTime      `json:"expires_at,omitempty" doc:"A date or timestamp, in UTC unless it has an offset"`
	Note      string        `json:"note,omitempty" doc:"Up to 200 characters"`
}

// Resolve returns the entry, without an ID. The error is [Problems].
func (in *NetworkInput) Resolve() (n Network, err error) {
	var problems Problems
	n.Action, n.Note = in.Action, in.Note
	n.CIDR, err = ParseCIDR(in.CIDR)
	problems.Add("cidr", err)
	normalizeEnum(&n.Action)
	if n.Action != Block && n.Action != Exempt {
		problems.Add("action", fmt.Errorf("must be block or exempt, not %.80q", in.Action))
	}
	expiry, err := in.ExpiresAt.In(time.UTC)
	n.ExpiresAt = expiry.UTC()
	problems.Add("expires_at", err)
	problems.Add("note", CleanText(&n.Note, MaxNetworkNoteLength))
	return n, problems.Err()
}

// ErrInvalidCIDR is the error for text that is no network at all.
var ErrInvalidCIDR = errors.New("must be an address such as 203.0.113.7, or a network such as 203.0.113.0/24")

// ParseCIDR reads a network or a single address, and returns its canonical form: without
// host bits, and as IPv4 if it is mapped into IPv6.
func ParseCIDR(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	network, err := netip.ParsePrefix(text)
	if address, addressErr := netip.ParseAddr(text); addressErr == nil {
		network, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return network, ErrInvalidCIDR
	}
	const shortestUsualPrefix, mappedPrefixBits = 8, 96
	if network.Bits() < shortestUsualPrefix && network != network.Masked() { // "/2" is probably a typo for "/24".
		return network, fmt.Errorf("would cover a large part of the internet; correct its length, or write %s if you mean that", network.Masked())
	}
	network = network.Masked()
	if network.Addr().Is4In6() {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedPrefixBits)
	}
	return network, nil
}

// FormatCIDR writes a single address without its length.
func FormatCIDR(network netip.Prefix) string {
	if network.IsSingleIP() {
		return network.Addr().String()
	}
	return network.String()
}

// InNetworks reports whether one of the networks contains the address.
func InNetworks(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
