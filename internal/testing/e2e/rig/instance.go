package rig

import (
	"context"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// AdminToken is the token of every server that [Serve] describes.
const AdminToken = "admin-token-of-the-rig"

var (
	linkLine = regexp.MustCompile(`(\S+/console\S*)\n`)
	curlLine = regexp.MustCompile(`(curl .+)\n`)
)

// Instance is a running `quotaline serve`.
type Instance struct {
	*launch.Process
	// URL, Link and Curl are what it printed: its address, a link to the console,
	// and a command line that makes a check.
	URL, Link, Curl string
	// CheckURL is that of its check port if it has one, and otherwise URL.
	CheckURL string

	client *http.Client
}

// Serve returns the command of a server on a free port, which has [AdminToken]
// and does not degrade its answers on a slow machine. Without flags that name
// other stores, it runs its embedded ones in a temporary folder.
func Serve(flags ...string) Command {
	return Quotaline(append([]string{"serve"}, flags...)...).
		Env("QUOTALINE_ADMIN_TOKEN="+AdminToken, "QUOTALINE_REDIS_TIMEOUT="+HangTimeout.String(), "QUOTALINE_SHUTDOWN_DELAY=0s")
}

// Start starts a server, and waits until it listens.
func (c Command) Start(tb testing.TB) *Instance {
	tb.Helper()
	return c.StartMany(tb, 1)[0]
}

// StartMany starts servers all at once, and waits until each listens.
func (c Command) StartMany(tb testing.TB, count int) []*Instance {
	tb.Helper()
	instances := make([]*Instance, count)
	for n := range instances {
		process, _ := c.start(tb)
		instances[n] = &Instance{Process: process, client: newClient(tb)}
	}
	for _, i := range instances {
		i.URL, i.Link, i.Curl = i.printed(tb, launch.Listening), i.printed(tb, linkLine), i.printed(tb, curlLine)
		i.CheckURL = i.URL
		if match := launch.CheckPort.FindStringSubmatch(i.Stdout()); match != nil {
			i.CheckURL = match[1]
		}
	}
	return instances
}

// CLI returns a command, such as apply or export, that is aimed at the instance.
func (i *Instance) CLI(args ...string) Command {
	return Quotaline(args...).Env("QUOTALINE_URL="+i.URL, "QUOTALINE_TOKEN="+AdminToken)
}

// Stop closes the test's idle connections and then sends SIGTERM, since a server
// gives a connection that has sent nothing yet five seconds to do so.
func (i *Instance) Stop() error {
	i.client.CloseIdleConnections()
	return i.Process.Stop()
}

func (i *Instance) printed(tb testing.TB, pattern *regexp.Regexp) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), HangTimeout)
	defer cancel()
	text, err := i.Await(ctx, pattern)
	require.NoError(tb, err)
	return text
}

func newClient(tb testing.TB) *http.Client {
	client := &http.Client{Timeout: HangTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	tb.Cleanup(client.CloseIdleConnections)
	return client
}
