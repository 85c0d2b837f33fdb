package bench

import (
	"fmt"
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

// rules returns the three windows, with their limits multiplied and more fields.
func rules(times int, fields ...string) (lines string) {
	for _, w := range windows {
		lines += fmt.Sprintf("      - {name: %s, limit: %d, window: %.0fs, %s}\n", w.name, w.limit*times, w.length.Seconds(), strings.Join(fields, ", "))
	}
	return lines
}

func secret(key int) string { return fmt.Sprintf("benchmark-secret-key-%05d", key) }

// config returns a file with the active keys, on a plan of those rules.
func config(rules string) string {
	var text strings.Builder
	text.WriteString("plans:\n  - name: bench\n    rules:\n" + rules + "accounts:\n")
	for key := range activeKeys {
		if key%keysPerAccount == 0 {
			fmt.Fprintf(&text, "  - name: account%d\n    plan: bench\n    keys:\n", key/keysPerAccount)
		}
		fmt.Fprintf(&text, "      - {name: key%d, secret: %s}\n", key, secret(key))
	}
	return text.String()
}

// work is what a server is asked in a turn.
type work struct {
	// requests are picked from at random, and each holds that many decisions.
	requests    [][]byte
	decisions   int
	status      string
	connections int
	length      time.Duration
	// rate, if set, is the requests a second that arrive whether or not the server keeps up.
	rate float64
	// onMainPort passes over the check port.
	onMainPort bool
}

// checks is GET /check with that many keys, from the first.
func checks(first, keys int, status string, length time.Duration) work {
	w := work{decisions: 1, status: status, connections: connections, length: length}
	for key := range keys {
		w.requests = append(w.requests, fmt.Appendf(nil, "GET /check HTTP/1.1\r\nHost: localhost\r\nX-API-Key: %s\r\n\r\n", secret(first+key)))
	}
	return w
}

func allKeys(length time.Duration) work { return checks(0, activeKeys, allowed, length) }

// batches is POST /check/batch, each with keys of that many accounts.
func batches(size int) work {
	w := work{decisions: size, status: allowed, connections: connections, length: twoFlushes}
	count := activeKeys / size
	for batch := range count {
		items := make([]string, size)
		for i := range items {
			items[i] = fmt.Sprintf(`{"key":%q}`, secret(batch+i*count))
		}
		body := `{"checks":[` + strings.Join(items, ",") + "]}"
		w.requests = append(w.requests, fmt.Appendf(nil,
			"POST /check/batch HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body))
	}
	return w
}
