package bench

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

const (
	connections    = 64
	activeKeys     = 10_000
	keysPerAccount = 10
	token          = "the-token-of-the-benchmark"

	allowed, refused, unknown = "200", "429", "401"
)

// windows are the limits of each key, too high for any check to be refused.
var windows = []struct {
	name   string
	limit  int
	length time.Duration
}{
	{"second", 1_000, time.Second},
	{"minute", 5_000, time.Minute},
	{"hour", 10_000, time.Hour},
}

// rules returns the YAML rules for the three windows, with their limits multiplied and any extra
// fields.
func rules(multiplier int, fields ...string) (lines string) {
	for _, w := range windows {
		lines += fmt.Sprintf("      - {name: %s, limit: %d, window: %.0fs, %s}\n", w.name, w.limit*multiplier, w.length.Seconds(), strings.Join(fields, ", "))
	}
	return lines
}

func secret(key int) string { return fmt.Sprintf("benchmark-secret-key-%05d", key) }

// config returns a file with that many keys, on a plan of those rules.
func config(rules string, keys int) string {
	var text strings.Builder
	text.WriteString("plans:\n  - name: bench\n    rules:\n" + rules + "accounts:\n")
	for key := range keys {
		if key%keysPerAccount == 0 {
			fmt.Fprintf(&text, "  - name: account%d\n    plan: bench\n    keys:\n", key/keysPerAccount)
		}
		fmt.Fprintf(&text, "      - {name: key%d, secret: %s}\n", key, secret(key))
	}
	return text.String()
}

// workload describes the requests that a server is sent in a trial.
type workload struct {
	// The clients pick from requests at random. Each request asks for the given number of
	// decisions.
	requests    [][]byte
	decisions   int
	status      string
	connections int
	length      time.Duration
	// rate, if set, is the requests a second that arrive whether or not the server keeps up.
	rate float64
	// onMainPort sends the requests to the main port instead of the check port.
	onMainPort bool
	// onResponse, if set, is called after each response, by many goroutines at once.
	onResponse func()
}

// endpoints are the names that the history should give to the routes of [forwardedRequest].
var endpoints = []string{
	"GET /links/{id}", "GET /links", "POST /links", "PATCH /links/{id}", "DELETE /links/{id}",
	"GET /links/{id}/clicks", "GET /domains", "GET /domains/{id}", "GET /search", "GET /me",
}

// forwardedRequest returns a check as a gateway sends it, with the client's credential, route and address.
func forwardedRequest(credentialHeader, endpoint string, client netip.Addr) []byte {
	method, path, _ := strings.Cut(strings.ReplaceAll(endpoint, "{id}", strconv.Itoa(rand.IntN(1_000_000))), " ")
	return fmt.Appendf(nil, "GET /check HTTP/1.1\r\nHost: localhost\r\n%s\r\nX-Forwarded-Method: %s\r\nX-Forwarded-Uri: %s\r\nX-Forwarded-For: %s\r\n\r\n",
		credentialHeader, method, path, client)
}

func keyHeader(key int) string { return "X-API-Key: " + secret(key) }

func endpointOf(key int) string { return endpoints[key%len(endpoints)] }

// clientOf returns an address in the range that RFC 2544 reserves for benchmarks.
func clientOf(key int) netip.Addr {
	return netip.AddrFrom4([4]byte{198, 18, byte(key >> 8), byte(key)})
}

// checks returns a workload of a gateway's checks with consecutive keys, starting at first. Each key
// has one endpoint and one client.
func checks(first, keys int, status string, length time.Duration) workload {
	w := workload{decisions: 1, status: status, connections: connections, length: length}
	for key := first; key < first+keys; key++ {
		w.requests = append(w.requests, forwardedRequest(keyHeader(key), endpointOf(key), clientOf(key)))
	}
	return w
}

func allKeys(length time.Duration) workload { return checks(0, activeKeys, allowed, length) }

// postedChecks returns a workload of POST /check with every key. Each body continues with its key's further fields.
func postedChecks(fields func(key int) string) workload {
	w := workload{decisions: 1, status: allowed, connections: connections, length: longTrial}
	for key := range activeKeys {
		w.requests = append(w.requests, postRequest("/check", fmt.Sprintf(`{"key":%q%s}`, secret(key), fields(key))))
	}
	return w
}

// batches returns a workload of POST /check/batch, in which each batch has keys of size accounts.
func batches(size int) workload {
	w := workload{decisions: size, status: allowed, connections: connections, length: longTrial}
	count := activeKeys / size
	for batch := range count {
		items := make([]string, size)
		for i := range items {
			items[i] = fmt.Sprintf(`{"key":%q}`, secret(batch+i*count))
		}
		w.requests = append(w.requests, batchRequest(items))
	}
	return w
}

func batchRequest(checks []string) []byte {
	return postRequest("/check/batch", `{"checks":[`+strings.Join(checks, ",")+"]}")
}

func postRequest(path, body string) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", path, token, len(body), body)
}
