package harness

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// AdminToken is the token of every server that [Serve] describes.
const AdminToken = "admin-token-of-the-harness"

// maxStarting is enough servers to race for a migration. Many more would starve Postgres and Redis, and
// a server exits if either takes five seconds to answer at startup.
const maxStarting = 4

var (
	linkLine = regexp.MustCompile(`(\S+/console\S*)\n`)
	curlLine = regexp.MustCompile(`(curl .+)\n`)
)

// Instance is a running `quotaline serve`.
type Instance struct {
	*launch.Process
	// URL, Link and Curl are what the server printed at startup: its address, a link to the
	// console, and a command line that makes a check.
	URL, Link, Curl string
	// CheckURL is the URL of the check port, or equals URL if the server has no check port.
	CheckURL string

	client *http.Client
}

// Serve returns a command that starts a server on a free port. The server accepts [AdminToken], and
// its Redis timeout is long enough that a slow machine causes no degraded checks. Unless flags name
// other stores, it runs the embedded ones in a temporary folder.
func Serve(flags ...string) Command {
	return Quotaline(append([]string{"serve"}, flags...)...).
		Env("QUOTALINE_ADMIN_TOKEN="+AdminToken, "QUOTALINE_REDIS_TIMEOUT="+HangTimeout.String(), "QUOTALINE_SHUTDOWN_DELAY=0s")
}

// Start starts a server, and waits until it listens.
func (c Command) Start(tb testing.TB) *Instance {
	tb.Helper()
	return c.StartMany(tb, 1)[0]
}

// StartMany starts servers, up to [maxStarting] at the same moment, and waits until each listens.
func (c Command) StartMany(tb testing.TB, count int) []*Instance {
	tb.Helper()
	instances := make([]*Instance, count)
	for batch := range slices.Chunk(instances, maxStarting) {
		for n := range batch {
			process, _ := c.start(tb)
			batch[n] = &Instance{Process: process, client: newClient(tb)}
		}
		for _, instance := range batch {
			instance.awaitWelcome(tb)
		}
	}
	return instances
}

func (i *Instance) awaitWelcome(tb testing.TB) {
	tb.Helper()
	i.URL = i.awaitOutput(tb, launch.Listening)
	i.Link = i.awaitOutput(tb, linkLine)
	i.Curl = i.awaitOutput(tb, curlLine)
	i.CheckURL = i.URL
	if match := launch.CheckPort.FindStringSubmatch(i.Stdout()); match != nil {
		i.CheckURL = match[1]
	}
}

// CLI returns a command, such as apply or export, that connects to the instance.
func (i *Instance) CLI(args ...string) Command {
	return Quotaline(args...).Env("QUOTALINE_URL="+i.URL, "QUOTALINE_TOKEN="+AdminToken)
}

// Stop closes the test's idle connections and then sends SIGTERM. Otherwise the server would wait
// five seconds for any connection that has not sent a request yet.
func (i *Instance) Stop() error {
	i.client.CloseIdleConnections()
	return i.Process.Stop()
}

func (i *Instance) awaitOutput(tb testing.TB, pattern *regexp.Regexp) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), HangTimeout)
	defer cancel()
	text, err := i.Await(ctx, pattern)
	require.NoError(tb, err)
	return text
}

func newClient(tb testing.TB) *http.Client {
	// The server closes a connection that has sent no request for ten seconds, and a POST that meets that is not retried.
	client := &http.Client{Timeout: HangTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 1000, IdleConnTimeout: 3 * time.Second}}
	tb.Cleanup(client.CloseIdleConnections)
	return client
}
