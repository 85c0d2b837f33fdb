package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// preflightMaxAge is two hours, which is the most that Chromium honours.
const preflightMaxAge = "7200"

var exposedHeaders = []byte(strings.Join([]string{
	wire.HeaderLimit, wire.HeaderRemaining, wire.HeaderUsed, wire.HeaderReset, wire.HeaderResource,
	wire.HeaderRateLimit, wire.HeaderPolicy, wire.HeaderRetryAfter, wire.HeaderReason,
}, ", "))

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
	if method == "" || !strings.HasPrefix(f.Route, http.MethodOptions+" ") {
		return false
	}
	w.PutHeader("Access-Control-Allow-Methods", []byte(method))
	w.PutHeader("Access-Control-Allow-Headers", []byte(strings.Join(r.header.Values("Access-Control-Request-Headers"), ",")))
	w.PutHeader("Access-Control-Max-Age", []byte(preflightMaxAge))
	return true
}
