//go:build compat

package helm_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// cluster is a Kubernetes API server on loopback, without controllers or nodes.
type cluster struct {
	url, token string
	kubeconfig string
	client     *http.Client
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	port := testenv.FreePort(t)
	certificateFile, keyFile, roots := newCertificate(t)
	c := &cluster{url: "https://127.0.0.1:" + port, token: rand.Text(), client: &http.Client{
		Timeout: harness.HangTimeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
	}}
	c.kubeconfig = harness.WriteTempFile(t, fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
`, c.url, certificateFile, c.token))

	harness.StartBackground(t, command(t, "kube-apiserver",
		"--etcd-servers", startEtcd(t),
		"--bind-address", "127.0.0.1", "--secure-port", port,
		"--tls-cert-file", certificateFile, "--tls-private-key-file", keyFile,
		"--token-auth-file", harness.WriteTempFile(t, c.token+",test,test,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", c.url, "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-cluster-ip-range", "10.96.0.0/24",
		// The endpoint reconciler refuses a loopback address.
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		// No controller creates the default service accounts, which this plugin requires.
		"--disable-admission-plugins", "ServiceAccount",
	))
	harness.WaitUntil(t, "the API server", func() bool {
		status, _, err := c.try(t, http.MethodGet, "/readyz", "")
		return err == nil && status == http.StatusOK
	})
	return c
}

func startEtcd(t *testing.T) (url string) {
	t.Helper()
	url, peerURL := "http://"+testenv.FreeAddress(t), "http://"+testenv.FreeAddress(t)
	harness.StartBackground(t, command(t, "etcd", "--data-dir", t.TempDir(),
		"--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL))
	return url
}

// newCertificate uses ECDSA because the key also signs service account tokens, which testenv's Ed25519 cannot.
func newCertificate(t *testing.T) (certificateFile, keyFile string, roots *x509.CertPool) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	keyBytes, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyBytes})
	roots = x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(certificatePEM))
	return harness.WriteTempFile(t, string(certificatePEM)), harness.WriteTempFile(t, string(keyPEM)), roots
}

// command inherits no environment, because that could point it at a developer's own cluster.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.FindProgram(t, program), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

func (c *cluster) try(t *testing.T, method, path, body string) (status int, _ []byte, _ error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// call sends a request that must get the given status, and returns the response's body.
func (c *cluster) call(t *testing.T, method, path, body string, wantStatus int) []byte {
	t.Helper()
	status, answer, err := c.try(t, method, path, body)
	require.NoError(t, err)
	require.Equal(t, wantStatus, status, "%s %s: %s", method, path, answer)
	return answer
}
