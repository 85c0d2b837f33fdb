package app_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/app"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func dial(t *testing.T, url string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(2*time.Minute))) // well below the idle timeout
	return conn
}

func TestTheCheckPortServesNothingElse(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "", apptest.WithCheckPort)
	mainPort, checkPort := *q, *q
	mainPort.CheckPortURL, checkPort.URL = "", q.CheckPortURL
	assert.Contains(t, q.Out.String(), "' "+q.CheckPortURL+"/check\n")

	for _, route := range append(q.Routes(), "GET /check/../metrics", "GET /healthz/../metrics") {
		response := checkPort.Do(route, "", "Authorization: Bearer "+apptest.Token)
		if strings.HasSuffix(route, "/healthz") || strings.HasSuffix(route, "/readyz") {
			assert.Equal(t, mainPort.Do(route, "").Body, response.Expect(http.StatusOK).Body)
		} else {
			assert.Equal(t, http.StatusNotFound, response.Status, route)
		}
	}
	checkPort.Do("POST /readyz", "").Expect(http.StatusMethodNotAllowed)

	_, err := app.Open(t.Context(), app.Config{
		Listen: "127.0.0.1:0", CheckListen: strings.TrimPrefix(q.URL, "http://"), DataDir: t.TempDir(), UsageDays: 1, RedisTimeout: time.Second,
	}, app.Environment{})
	require.ErrorContains(t, err, "--check-listen: the address "+strings.TrimPrefix(q.URL, "http://")+" is already in use")
}

func TestClientsThatStallAreDisconnectedAndLivePagesGoOn(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "", apptest.WithCheckPort)
	live := dial(t, q.URL)
	_, err := io.WriteString(live, "GET /console HTTP/1.1\r\nHost: q\r\nAccept: text/event-stream\r\n"+q.SignIn("admin").Cookie()+"\r\n\r\n")
	require.NoError(t, err)
	events, err := http.ReadResponse(bufio.NewReader(live), nil)
	require.NoError(t, err)
	defer events.Body.Close()
	defer live.Close() // closing the body would otherwise read the endless stream
	const lastChange = "a-plan-made-afterwards"
	sawLastChange := make(chan bool, 1)
	lines := bufio.NewScanner(events.Body)
	lines.Buffer(nil, 1<<20)
	go func() {
		for lines.Scan() && !strings.Contains(lines.Text(), lastChange) {
			continue
		}
		sawLastChange <- strings.Contains(lines.Text(), lastChange)
	}()

	endings := make(chan error, 4)
	for _, url := range []string{q.URL, q.CheckPortURL} {
		silent, notReading := dial(t, url), dial(t, url)
		go func() {
			_, err := io.ReadAll(silent)
			endings <- err
		}()
		go func() {
			// Each answer repeats the unknown field, so that few of them fill the buffers.
			request := "POST /check HTTP/1.1\r\nHost: q\r\nAuthorization: Bearer " + apptest.Token +
				"\r\nContent-Length: 50006\r\n\r\n{\"" + strings.Repeat("x", 50000) + "\":1}"
			for {
				if _, err := io.WriteString(notReading, request); err != nil {
					endings <- err
					return
				}
			}
		}()
	}
	for range cap(endings) {
		require.NotErrorIs(t, <-endings, os.ErrDeadlineExceeded, "the server kept the connection")
	}

	q.Apply("plans: [{name: " + lastChange + ", anonymous: true, costs: [{route: /a, cost: 2}]}]")
	q.Do("GET /check", "") // the overview warns of its missing route
	assert.True(t, <-sawLastChange)
}

func TestTheWelcomeSaysThatMailedLinksLeadToTheMainPort(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "", apptest.WithCheckPort, apptest.WithMail)
	require.Contains(t, q.Out.String(), "listening on "+q.URL+"\nThe links in its mail lead there too.")
}
