package layers_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/e2e/rig"
	"github.com/quotaline/quotaline/internal/testenv"
)

// gateway says how to run one of the folders of docs/gateways.
type gateway struct {
	name string
	// main is a file that keeps the program within its folder, and includes the documented one.
	main    string
	command []string
	// listen is how the documented files spell a port to listen on, and listenAt an address.
	listen, listenAt string
	// unanswered is the status that a client sees when Quotaline is down.
	unanswered int
	// headersWhenAllowed says that allowed responses carry the rate limit headers.
	headersWhenAllowed bool
}

// deployment is a gateway in front of an upstream, asking a Quotaline.
type deployment struct {
	stores    rig.Stores
	quotaline *rig.Instance
	api, edge string // the gateway's addresses

	mu   sync.Mutex
	seen []seenRequest
}

type seenRequest struct {
	route, body string
	header      http.Header
}

func (d *deployment) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen = append(d.seen, seenRequest{r.Method + " " + r.RequestURI, string(body), r.Header})
}

// takeSeen returns what has reached the upstream since the last call.
func (d *deployment) takeSeen() (seen []seenRequest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	seen, d.seen = d.seen, nil
	return seen
}

// deploy runs the documented files with nothing changed but their addresses.
func deploy(t *testing.T, g gateway, config string) *deployment {
	t.Helper()
	d := &deployment{stores: rig.NewStores(t), api: testenv.FreeAddress(t), edge: testenv.FreeAddress(t)}
	d.quotaline = d.stores.Serve("--config", config, "--trusted-proxies", "127.0.0.1").Start(t)
	upstream := httptest.NewServer(d)
	t.Cleanup(upstream.Close)

	folder := testenv.Folder(t)
	copyReplacing(t, folder, filepath.Join(root(t), "docs", "gateways", g.name), strings.NewReplacer(
		"127.0.0.1:8080", strings.TrimPrefix(d.quotaline.URL, "http://"),
		"127.0.0.1:3000", upstream.Listener.Addr().String(), "127.0.0.1:3001", upstream.Listener.Addr().String(),
		fmt.Sprintf(g.listen, 8000), fmt.Sprintf(g.listenAt, d.api), fmt.Sprintf(g.listen, 8001), fmt.Sprintf(g.listenAt, d.edge),
	))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "main"), []byte(g.main), 0o600))

	startProgram(t, folder, g.command...)
	for _, probe := range []struct{ address, path string }{{d.api, "/"}, {d.edge, "/ready"}} {
		rig.WaitUntil(t, g.name+" to serve", func() bool {
			response, err := send(t.Context(), "127.0.0.1", "GET "+probe.address+probe.path, "")
			return err == nil && response.status != http.StatusNotFound
		})
	}
	d.takeSeen()
	return d
}

func copyReplacing(t *testing.T, to, from string, replacer *strings.Replacer) {
	t.Helper()
	require.NoError(t, os.CopyFS(to, os.DirFS(from)))
	require.NoError(t, filepath.WalkDir(to, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(replacer.Replace(string(text))), 0o600)
	}))
}

type response struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET host/path" from a local address.
func send(ctx context.Context, from, route, body string, headers ...string) (response, error) {
	method, url, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://"+url, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	client := &http.Client{Timeout: rig.Patience, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	answer, err := client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	return response{answer.StatusCode, answer.Header, string(text)}, err
}

func startProgram(t *testing.T, folder string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), rig.Program(t, command[0]), command[1:]...)
	cmd.Dir, cmd.Env = folder, []string{"HOME=" + folder}
	rig.Background(t, cmd)
}
