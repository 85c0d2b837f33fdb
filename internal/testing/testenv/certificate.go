package testenv

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate is a TLS certificate and its key, in files.
type Certificate struct {
	File    string
	KeyFile string

	template *x509.Certificate
	key      ed25519.PrivateKey
}

// NewCertificate creates a self-signed CA certificate for 127.0.0.1.
func NewCertificate(tb testing.TB) *Certificate {
	tb.Helper()
	return sign(tb, nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	})
}

// Issue creates a certificate that is signed by c and valid only for the host name.
func (c *Certificate) Issue(tb testing.TB, host string) *Certificate {
	tb.Helper()
	return sign(tb, c, &x509.Certificate{Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}})
}

// sign creates a key and its certificate. Without an authority it is self-signed.
func sign(tb testing.TB, authority *Certificate, template *x509.Certificate) *Certificate {
	tb.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(tb, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	folder := tb.TempDir()
	c := &Certificate{File: filepath.Join(folder, "certificate.pem"), KeyFile: filepath.Join(folder, "key.pem"), template: template, key: private}
	authority = cmp.Or(authority, c)
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.template, public, authority.key)
	require.NoError(tb, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(tb, err)

	require.NoError(tb, os.WriteFile(c.File, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require.NoError(tb, os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return c
}
