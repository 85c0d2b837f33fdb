package client

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
)

// requestedWait returns how long, according to the response's headers, further requests will be
// refused. A malformed header counts as no wait.
func requestedWait(response *http.Response) time.Duration {
	header := response.Header
	// On a 202 or a redirect, Retry-After applies only to that resource, not to the host.
	if retryAfter := header.Get(wire.HeaderRetryAfter); retryAfter != "" && response.StatusCode >= http.StatusBadRequest {
		if date, err := http.ParseTime(retryAfter); err == nil {
			return timeUntil(date, header)
		}
		return parseSeconds(retryAfter)
	}
	if fields := header.Values(wire.HeaderRateLimit); len(fields) > 0 {
		return parseRateLimitWait(strings.Join(fields, ","))
	}
	if header.Get(wire.HeaderRemaining) != "0" {
		return 0
	}
	// Most servers give the reset as a Unix time, but some give it as seconds from now.
	const year2001 = 1e9 * time.Second
	reset := parseSeconds(header.Get(wire.HeaderReset))
	if reset > year2001 {
		return timeUntil(time.Unix(0, 0).Add(reset), header)
	}
	return reset
}

// parseRateLimitWait parses the IETF RateLimit header, such as `"minute";r=0;t=20`. Draft 11 calls the
// parameters r and t, and draft 12 calls them a and w.
func parseRateLimitWait(field string) (wait time.Duration) {
	for policy := range strings.SplitSeq(field, ",") {
		parameters := map[string]string{}
		for parameter := range strings.SplitSeq(policy, ";") {
			name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
			parameters[name] = value
		}
		if cmp.Or(parameters["a"], parameters["r"]) == "0" {
			wait = max(wait, parseSeconds(cmp.Or(parameters["t"], parameters["w"])))
		}
	}
	return wait
}

// timeUntil uses the server's Date header if there is one, since the local clock may be skewed.
func timeUntil(date time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0)
}

func parseSeconds(text string) time.Duration {
	const maxSeconds = 9e9 // about the most that a Duration can hold
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || !(count > 0) { // unlike count <= 0, this also rejects NaN
		return 0
	}
	return time.Duration(min(count, maxSeconds) * float64(time.Second))
}
