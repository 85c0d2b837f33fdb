package layers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestSimulatingWhatNginxLogs(t *testing.T) {
	testSimulating(t, `daemon off; master_process off; pid nginx.pid; events {}
		http {
			client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			server { listen %s; access_log access.log; return 200; }
		}`, "nginx.conf", "nginx", "-p", ".", "-c", "nginx.conf", "-e", "stderr")
}

func TestSimulatingWhatCaddyLogs(t *testing.T) {
	testSimulating(t, "{\n admin off\n default_bind 127.0.0.1\n}\nhttp://%s {\n log {\n output file access.log\n }\n}\n",
		"Caddyfile", "caddy", "run")
}

// testSimulating runs a web server and replays the access.log that it writes. The config has a %s
// for the server's address.
func testSimulating(t *testing.T, config, file string, command ...string) {
	t.Parallel()
	folder, address := testenv.Folder(t), testenv.FreeAddress(t)
	require.NoError(t, os.WriteFile(filepath.Join(folder, file), fmt.Appendf(nil, config, address), 0o600))
	startProgram(t, folder, command...)
	log, text := filepath.Join(folder, "access.log"), []byte(nil)
	harness.WaitUntil(t, command[0]+" to log", func() bool {
		_, _ = send(t.Context(), "127.0.0.1", "GET "+address+"/ready", "")
		text, _ = os.ReadFile(log)
		return len(text) > 0
	})

	for from, paths := range map[string][]string{
		"127.0.0.2": {"/links", "/links/?q=%22", "/%6Cinks", "/links", "/links", "/other"},
		"127.0.0.3": {"/links"},
	} {
		for _, path := range paths {
			_, err := send(t.Context(), from, "POST "+address+path, "", `User-Agent: a "quoted] " agent`)
			require.NoError(t, err)
		}
	}
	harness.WaitUntil(t, "every request to be logged", func() bool {
		text, _ = os.ReadFile(log)
		return strings.Count(string(text), "POST") == 7 && text[len(text)-1] == '\n'
	})

	plans := harness.WriteTempFile(t, `plans: [{name: edge, rules: [{name: links, limit: 3, window: 1h, algorithm: sliding_log, routes: [POST /links]}]}]`)
	output := harness.Quotaline("simulate", "--config", plans, "--plan", "edge", "--json", log).Output(t)
	var report struct{ Requests, Allowed, Refused, Skipped int }
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	lines := strings.Count(string(text), "\n")
	assert.Equal(t, []int{lines, lines - 2, 2, 0}, []int{report.Requests, report.Allowed, report.Refused, report.Skipped})

	piped := harness.Quotaline("simulate", "--config", plans, "--plan", "edge", "-").Stdin(string(text)).Run(t)
	assert.Regexp(t, `127\.0\.0\.2 +6 +2 +\d +links 2\n`, piped.Stdout)
	assert.Empty(t, piped.Stderr, "only a terminal gets a progress bar")
}
