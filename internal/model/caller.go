package model

import (
	"errors"
	"net/netip"
	"strings"
)

const maxUserBytes = 256

// Caller is the end user and IP address that a check is made for. Either may be unset.
type Caller struct {
	User string
	IP   netip.Addr
}

// ParseCaller validates a user and parses an optional IP address. The error is [Problems].
func ParseCaller(user, ip string) (caller Caller, err error) {
	caller.User = user
	if len(user) > maxUserBytes {
		return caller, Invalid("user", "must be at most 256 bytes")
	}
	if ip != "" {
		if caller.IP, err = ParseAddress(ip); err != nil {
			return caller, Invalid("ip", err.Error())
		}
	}
	return caller, nil
}

var errInvalidAddress = errors.New("must be one IPv4 or IPv6 address, such as 198.51.100.7")

// ParseAddress reads an IP address, with or without a port or brackets.
func ParseAddress(text string) (netip.Addr, error) {
	text = strings.TrimSpace(text)
	if bracketed, ok := strings.CutPrefix(text, "["); ok {
		text, _, _ = strings.Cut(bracketed, "]")
	} else if host, port, ok := strings.Cut(text, ":"); ok && !strings.Contains(port, ":") {
		text = host
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		return address, errInvalidAddress
	}
	return address.Unmap().WithZone(""), nil
}
