package layers_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"golang.org/x/net/websocket"
)

// upstream is the service behind a gateway. It records its requests, echoes
// a WebSocket's messages at /socket, and answers /own-cors with [upstreamCORS].
type upstream struct {
	address string

	mu   sync.Mutex
	seen []recordedRequest
}

var upstreamCORS = http.Header{
	"Access-Control-Allow-Origin":      {"https://own.example.com"},
	"Access-Control-Allow-Credentials": {"true"},
	"Access-Control-Allow-Methods":     {"REPORT"},
	"Access-Control-Allow-Headers":     {"X-Own"},
	"Access-Control-Expose-Headers":    {"Link", "X-Request-Id"},
	"Access-Control-Max-Age":           {"60"},
	"Vary":                             {"Accept", "Accept-Language"},
}

type recordedRequest struct {
	route, body string
	header      http.Header
}

func startUpstream(t *testing.T) *upstream {
	t.Helper()
	u := new(upstream)
	server := httptest.NewServer(u)
	t.Cleanup(server.Close)
	u.address = server.Listener.Addr().String()
	return u
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	u.mu.Lock()
	u.seen = append(u.seen, recordedRequest{r.Method + " " + r.RequestURI, string(body), r.Header})
	u.mu.Unlock()
	switch r.URL.Path {
	case "/own-cors":
		maps.Copy(w.Header(), upstreamCORS)
	case "/socket":
		websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP(w, r)
	}
}

// takeRequests returns what has reached the upstream since the last call.
func (u *upstream) takeRequests() (seen []recordedRequest) {
	u.mu.Lock()
	defer u.mu.Unlock()
	seen, u.seen = u.seen, nil
	return seen
}

// takeRoutes is [upstream.takeRequests] for only the methods and URIs.
func (u *upstream) takeRoutes() (routes []string) {
	for _, request := range u.takeRequests() {
		routes = append(routes, request.route)
	}
	return routes
}
