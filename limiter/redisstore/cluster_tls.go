package redisstore

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
)

// tlsFor returns the TLS settings for one node. Its certificate may be for its own
// name or for a seed's: some clusters have one for each node, while others share
// the certificate of the name that clients are given, and announce bare addresses.
func (c *cluster) tlsFor(address string) *tls.Config {
	config := c.settings.TLSConfig
	if config == nil || config.InsecureSkipVerify {
		return config
	}
	hosts := []string{hostOf(address)}
	for _, seed := range c.seeds {
		hosts = append(hosts, hostOf(seed))
	}
	config = config.Clone()
	if net.ParseIP(hosts[0]) == nil { // SNI cannot carry an IP address.
		config.ServerName = hosts[0]
	}
	// crypto/tls verifies only one name, so VerifyConnection replaces its check.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return verifyForAny(state.PeerCertificates, hosts)
	}
	return config
}

// verifyForAny checks that a chain is trusted, and is for one of the hosts.
func verifyForAny(chain []*x509.Certificate, hosts []string) error {
	leaf, options := chain[0], x509.VerifyOptions{DNSName: hosts[0], Intermediates: x509.NewCertPool()}
	if i := slices.IndexFunc(hosts, func(host string) bool { return leaf.VerifyHostname(host) == nil }); i >= 0 {
		options.DNSName = hosts[i]
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return fmt.Errorf("tls: failed to verify certificate: %w", err)
	}
	return nil
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // Both go-redis and withHost always add the port.
	return host
}
