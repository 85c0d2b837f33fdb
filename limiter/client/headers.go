package client

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
)

// waitAskedBy returns how long a response says that the next request will be
// refused. What cannot be understood asks for nothing.
func waitAskedBy(response *http.Response) time.Duration {
	header := response.Header
	// On a 202 or a redirect, Retry-After is about that one resource.
	if retryAfter := header.Get(wire.HeaderRetryAfter); retryAfter != "" && response.StatusCode >= http.StatusBadRequest {
		if moment, err := http.ParseTime(retryAfter); err == nil {
			return until(moment, header)
		}
		return seconds(retryAfter)
	}
	if fields := header.Values(wire.HeaderRateLimit); len(fields) > 0 {
		return waitOfRateLimit(strings.Join(fields, ","))
	}
	if header.Get(wire.HeaderRemaining) != "0" {
		return 0
	}
	// Most servers give the reset in epoch seconds, and some as a wait.
	const year2001 = 1e9 * time.Second
	reset := seconds(header.Get(wire.HeaderReset))
	if reset > year2001 {
		return until(time.Unix(0, 0).Add(reset), header)
	}
	return reset
}

// waitOfRateLimit reads the IETF's header, such as `"minute";r=0;t=20`. Draft 11
// calls the parameters r and t, and draft 12 a and w.
func waitOfRateLimit(field string) (wait time.Duration) {
	for policy := range strings.SplitSeq(field, ",") {
		parameters := map[string]string{}
		for parameter := range strings.SplitSeq(policy, ";") {
			name, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
			parameters[name] = value
		}
		if cmp.Or(parameters["a"], parameters["r"]) == "0" {
			wait = max(wait, seconds(cmp.Or(parameters["t"], parameters["w"])))
		}
	}
	return wait
}

// until counts by the server's clock where it is known, since ours may differ.
func until(moment time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(moment.Sub(now), 0)
}

func seconds(text string) time.Duration {
	const most = 9e9 // that a Duration holds
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || !(count > 0) { // nor is NaN
		return 0
	}
	return time.Duration(min(count, most) * float64(time.Second))
}
