package express_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/express"
)

// echo answers with what it was asked, and says which server asked it.
func echo(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/fast/panic" {
		panic("as asked")
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, 4))
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("X-"+strings.Trim(r.URL.RawQuery, "="), r.Header.Get("X-Probe"))
	w.Header().Set("Express", fmt.Sprint(r.Context().Value(http.ServerContextKey) == nil))
	w.WriteHeader(http.StatusTeapot)
	fmt.Fprintf(w, "%s %s %s", r.Method, r.URL.Path, body)
}

func serve(t *testing.T, handler http.HandlerFunc, withLane bool) (*http.Server, net.Listener) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if withLane {
		listener = express.Listen(listener, express.Config{
			Handler: handler, IdleTimeout: time.Minute, Log: slog.New(slog.DiscardHandler),
			Takes: func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/fast") },
		})
	}
	server := &http.Server{Handler: handler, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return server, listener
}

func send(t *testing.T, listener net.Listener, text string) *net.TCPConn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn.(*net.TCPConn)
}

// answers returns all that comes back, and how much of it the lane answered.
func answers(t *testing.T, conn net.Conn) (all []string, byLane int) {
	t.Helper()
	for incoming := bufio.NewReader(conn); ; {
		response, err := http.ReadResponse(incoming, nil)
		if err != nil {
			return all, byLane
		}
		body, _ := io.ReadAll(response.Body)
		require.NoError(t, response.Body.Close())
		if response.Header.Get("Express") == "true" {
			byLane++
			assert.NotEmpty(t, response.Header.Get("Date"))
		}
		response.Header.Del("Express")
		response.Header.Del("Date")
		all = append(all, fmt.Sprint(response.Status, response.Header, string(body)))
	}
}

func TestTheLaneAnswersAsNetHTTPDoes(t *testing.T) {
	const (
		get  = "GET /fast?a HTTP/1.1\r\nHost: h\r\nX-Probe: p\r\n\r\n"
		post = "POST /fast?b HTTP/1.1\r\nHost: h\r\n"
	)
	_, plain := serve(t, echo, false)
	_, lane := serve(t, echo, true)

	for middle, wantByLane := range map[string]int{
		get:                                   3,
		post + "Content-Length: 3\r\n\r\nabc": 3,
		post + "Content-Length: 40\r\n\r\n" + get[:40]:                    3,
		post + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n":    1,
		post + "Content-Length: 1\r\nExpect: 100-continue\r\n\r\na":       1,
		post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab":         1,
		post + "Content-Length : 3\r\n\r\nabc":                            1,
		post + "Content-Length: 9000\r\n\r\n" + strings.Repeat("x", 9000): 1,
		post + "Cookie: " + strings.Repeat("x", 9000) + "\r\n\r\n":        1,
		post + "Connection: close\r\n\r\n":                                1,
		"nonsense instead of a request\r\n\r\n":                           1,
		"GET /fast HTTP/1.0\r\n\r\n":                                      1,
		"GET /fast HTTP/1.1\r\n\r\n":                                      1,
		"GET /slow?c HTTP/1.1\r\nHost: h\r\n\r\n":                         1,
		"GET /fast/panic HTTP/1.1\r\nHost: h\r\n\r\n":                     1,
	} {
		exchange := func(listener net.Listener) ([]string, int) {
			conn := send(t, listener, get+middle+get)
			require.NoError(t, conn.CloseWrite())
			return answers(t, conn)
		}
		want, _ := exchange(plain)
		got, byLane := exchange(lane)
		assert.Equal(t, want, got, "%.80q", middle)
		assert.Equal(t, wantByLane, byLane, "%.80q", middle)
	}
}

func TestShutdownClosesIdleConnectionsAndFinishesTheRest(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	server, listener := serve(t, func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		<-release
		echo(w, r)
	}, true)
	idle := send(t, listener, "")
	busy := send(t, listener, "GET /fast HTTP/1.1\r\nHost: h\r\n\r\n")
	<-entered

	require.NoError(t, server.Shutdown(t.Context()))
	unanswered, _ := answers(t, idle)
	assert.Empty(t, unanswered)
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	require.Error(t, listener.(*express.Listener).Wait(impatient))

	close(release)
	_, byLane := answers(t, busy)
	assert.Equal(t, 1, byLane)
	require.NoError(t, listener.(*express.Listener).Wait(t.Context()))
}
