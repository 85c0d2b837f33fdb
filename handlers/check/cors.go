package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	// preflightMaxAge is two hours, which is the most that Chromium honours.
	preflightMaxAge = "7200"
	// maxEchoedBytes bounds what a preflight may ask for. nginx takes an answer with very large headers
	// for a failure of this instance, and stops sending it checks.
	maxEchoedBytes = 1024
)

var exposedHeaders = []byte(strings.Join([]string{
	wire.HeaderLimit, wire.HeaderRemaining, wire.HeaderUsed, wire.HeaderReset, wire.HeaderResource,
	wire.HeaderRateLimit, wire.HeaderPolicy, wire.HeaderRetryAfter, wire.HeaderReason,
}, ", "))

// readOrigin returns "" for an Origin header that no browser would send.
func readOrigin(r *request) string {
	if origins := r.header.Values("Origin"); len(origins) == 1 && len(origins[0]) <= model.MaxOriginLength {
		return origins[0]
	}
	return ""
}

// writeCORS writes the headers that let a script on an allowed origin read the answer, and reports whether
// the request is such a script's preflight. It never allows cookies.
func writeCORS(w responseWriter, r *request, f *enforce.Forwarded, allowed []string) (isPreflight bool) {
	if len(allowed) == 0 {
		return false
	}
	w.PutHeader("Vary", []byte("Origin"))
	if !model.MatchesOrigin(allowed, f.Origin) {
		return false
	}
	origin := f.Origin
	if slices.Contains(allowed, model.AnyOrigin) {
		origin = model.AnyOrigin
	}
	w.PutHeader("Access-Control-Allow-Origin", []byte(origin))
	w.PutHeader("Access-Control-Expose-Headers", exposedHeaders)

	method := first(r.header.Values("Access-Control-Request-Method"))
	headers := strings.Join(r.header.Values("Access-Control-Request-Headers"), ",")
	if method == "" || len(method)+len(headers) > maxEchoedBytes || !strings.HasPrefix(f.Route, http.MethodOptions+" ") {
		return false
	}
	w.PutHeader("Access-Control-Allow-Methods", []byte(method))
	w.PutHeader("Access-Control-Allow-Headers", []byte(headers))
	w.PutHeader("Access-Control-Max-Age", []byte(preflightMaxAge))
	return true
}
