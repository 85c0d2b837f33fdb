package check

import (
	"net/http"
	"net/netip"
	"strconv"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// NetHTTP serves checks, and passes other requests to next. It must run before any router, which
// would clean, redirect or reject the client paths and methods that Envoy passes on.
func (h *Handler) NetHTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, query := splitTarget(r.RequestURI)
		if !isCheckPath(path) {
			next.ServeHTTP(w, r)
			return
		}
		h.serve(r.Context(), netResponse{w}, &request{method: r.Method, path: path, query: query, header: r.Header, peer: peerAddress(r), body: r.Body})
	})
}

func peerAddress(r *http.Request) netip.Addr {
	peer, _ := model.ParseAddress(r.RemoteAddr) // net/http always sets a valid address
	return peer
}

type netResponse struct {
	http.ResponseWriter
}

func (w netResponse) PutHeader(name string, value []byte) {
	wire.HeaderMap(w.Header()).PutHeader(name, value)
}

func (w netResponse) Send(status int, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // otherwise a long body would be chunked
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has disconnected
}
