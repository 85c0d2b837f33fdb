package layers_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// gateway describes how to run one of the configurations in docs/gateways.
type gateway struct {
	name string
	// main is a config file that confines the program to its folder and includes the documented
	// file.
	main    string
	command []string
	// listen is the format of a listening port in the documented files, and listenAt that of a full
	// address.
	listen, listenAt string
	// balancerLines are the commented-out settings in the files, for use behind a load balancer.
	balancerLines []string
	// cookieBytes is a cookie size that is large for this gateway, but that it accepts.
	cookieBytes int
	// statusWhenDown is the status that a client sees when Quotaline is down.
	statusWhenDown int
	// headersWhenAllowed says that allowed responses carry the rate limit headers.
	headersWhenAllowed bool
	// corsEdits enable CORS, if the gateway has to answer preflights and set the headers by itself.
	corsEdits []string
	// firstReleasePassesForgedID says that the files of v0.1.0 pass on a client's X-Quotaline-External-Id.
	firstReleasePassesForgedID bool
}

// deployment is a gateway in front of an upstream, which checks each request with Quotaline.
type deployment struct {
	*upstream
	listeners
	gateway   gateway
	stores    harness.Stores
	quotaline *harness.Instance
	// source is the copy of the repository whose gateway files are run.
	source string
}

// listeners are a gateway's addresses.
type listeners struct {
	api, edge string
}

// deploy runs the documented files with nothing changed but their addresses.
func deploy(t *testing.T, g gateway, config string, flags ...string) *deployment {
	t.Helper()
	d := &deployment{gateway: g, stores: harness.NewStores(t), upstream: startUpstream(t), source: root(t)}
	d.quotaline = d.stores.Serve(append(flags, "--config", config, "--check-listen", "127.0.0.1:0", "--trusted-proxies", "127.0.0.1,"+balancerAddress)...).Start(t)
	d.listeners = d.startGateway(t)
	return d
}

// startGateway runs the documented files after applying edits, which are pairs of old and new text.
func (d *deployment) startGateway(t *testing.T, edits ...string) listeners {
	t.Helper()
	g, folder := d.gateway, testenv.Folder(t)
	l := listeners{api: testenv.FreeAddress(t), edge: testenv.FreeAddress(t)}
	copyReplacing(t, folder, filepath.Join(d.source, "docs", "gateways", g.name), strings.NewReplacer(append(edits,
		"127.0.0.1:8081", strings.TrimPrefix(d.quotaline.CheckURL, "http://"),
		"127.0.0.1:3000", d.address, "127.0.0.1:3001", d.address,
		fmt.Sprintf(g.listen, 8000), fmt.Sprintf(g.listenAt, l.api), fmt.Sprintf(g.listen, 8001), fmt.Sprintf(g.listenAt, l.edge),
	)...))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "main"), []byte(g.main), 0o600))
	startProgram(t, folder, g.command...)
	d.await(t, l)
	return l
}

// await waits until requests to both listeners are checked.
func (d *deployment) await(t *testing.T, l listeners) {
	t.Helper()
	for address, want := range map[string]int{l.api: http.StatusUnauthorized, l.edge: http.StatusOK} {
		harness.WaitFor(t, address+" to serve", want, func() int {
			answer, _ := send(t.Context(), "127.0.0.1", "GET "+address+"/ready", "")
			return answer.status
		})
	}
	d.takeRequests()
}

// expect sends a request such as "GET /path" to the API, and requires a status.
func (d *deployment) expect(t *testing.T, status int, route, body string, headers ...string) response {
	t.Helper()
	r, err := send(t.Context(), "127.0.0.1", strings.Replace(route, " ", " "+d.api, 1), body, headers...)
	require.NoError(t, err)
	require.Equal(t, status, r.status, r.body)
	return r
}

// forwardedHeaders sends an allowed request to the API, and returns the headers that the upstream got.
func (d *deployment) forwardedHeaders(t *testing.T, route string, headers ...string) http.Header {
	t.Helper()
	d.expect(t, http.StatusOK, route, "", headers...)
	seen := d.takeRequests()
	require.Len(t, seen, 1)
	return seen[0].header
}

// startNginx runs nginx in a folder, with the text as its http block.
func startNginx(t *testing.T, folder, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "quotaline.conf"), []byte(text), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "main"), []byte(nginx.main), 0o600))
	startProgram(t, folder, nginx.command...)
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
	transport := &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, ExpectContinueTimeout: harness.HangTimeout}
	client := &http.Client{Timeout: harness.HangTimeout, Transport: transport}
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
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), harness.FindProgram(t, command[0]), command[1:]...)
	cmd.Dir, cmd.Env = folder, []string{"HOME=" + folder}
	harness.StartBackground(t, cmd)
}
