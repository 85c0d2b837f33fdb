package release_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// nginxMain confines nginx to its folder. It has a master process, which a reload needs.
const nginxMain = `daemon off; pid nginx.pid; error_log stderr notice; events { worker_connections 4096; }
	http {
		access_log off; client_body_temp_path temp; proxy_temp_path temp;
		fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
		include gateway.conf;
	}`

// ports are the addresses of an instance. Its replacement gets the same ones.
type ports struct{ main, check string }

// composeHost returns the n-th instance's address in gateway.conf.
func composeHost(n int) string { return fmt.Sprint("172.29.80.", 11+n) }

// gateway is nginx with Compose's gateway.conf, which balances two instances. Only the file's addresses are changed.
type gateway struct {
	// apiURL leads to a service that answers with the account that nginx named. quotalineURL leads to the main ports.
	apiURL, quotalineURL string

	folder    string
	addresses []string // pairs of an address in the file and its local replacement
	nginx     *launch.Process
}

// startGateway runs the files in a copy of the repository.
func startGateway(tb testing.TB, source string, instances []ports) *gateway {
	tb.Helper()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("X-Quotaline-Account"))
	}))
	tb.Cleanup(service.Close)
	api, quotaline := testenv.FreeAddress(tb), testenv.FreeAddress(tb)
	g := &gateway{apiURL: "http://" + api, quotalineURL: "http://" + quotaline, folder: testenv.Folder(tb)}
	g.addresses = []string{"listen 8000", "listen " + api, "listen 8080", "listen " + quotaline, "http://host.docker.internal:3000", service.URL}
	for n, instance := range instances {
		g.addresses = append(g.addresses, composeHost(n)+":8080", instance.main, composeHost(n)+":8081", instance.check)
	}
	g.writeFiles(tb, source)
	require.NoError(tb, os.WriteFile(filepath.Join(g.folder, "main"), []byte(nginxMain), 0o600))

	// The test's context would kill the master process, and leave its worker running.
	cmd := exec.CommandContext(context.WithoutCancel(tb.Context()), harness.FindProgram(tb, "nginx"), "-p", g.folder, "-c", "main", "-e", "stderr")
	var err error
	g.nginx, err = launch.Start(cmd)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		_ = g.nginx.Stop()
		if tb.Failed() {
			tb.Log(g.nginx.Stderr())
		}
	})
	harness.WaitUntil(tb, "nginx to start", func() bool { return strings.Contains(g.nginx.Stderr(), "start worker process") })
	return g
}

// writeFiles copies the gateway's files from a copy of the repository. Edits are pairs of old and new text in gateway.conf.
func (g *gateway) writeFiles(tb testing.TB, source string, edits ...string) {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(source, "packaging", "compose", "gateway.conf"))
	require.NoError(tb, err)
	config := string(text)
	for edit := range slices.Chunk(edits, 2) {
		config = replace(tb, config, edit[0], edit[1])
	}
	config = strings.NewReplacer(g.addresses...).Replace(config)
	require.NotRegexp(tb, `172\.29\.|docker\.internal`, config, "an address that nothing here has")
	require.NoError(tb, os.WriteFile(filepath.Join(g.folder, "gateway.conf"), []byte(config), 0o600))

	snippets := filepath.Join(g.folder, "snippets")
	require.NoError(tb, os.RemoveAll(snippets))
	require.NoError(tb, os.CopyFS(snippets, os.DirFS(filepath.Join(source, "docs", "gateways", "nginx", "snippets"))))
}

// reload switches to other files, and waits until the worker that had the former ones has exited.
func (g *gateway) reload(tb testing.TB, source string, edits ...string) {
	tb.Helper()
	g.writeFiles(tb, source, edits...)
	exits := func() int { return strings.Count(g.nginx.Stderr(), "exited with code 0") }
	before := exits()
	require.NoError(tb, syscall.Kill(g.nginx.PID(), syscall.SIGHUP))
	harness.WaitFor(tb, "nginx to reload", before+1, exits)
}
