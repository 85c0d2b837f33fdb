package main

import (
	"bytes"
	"fmt"
	"time"
)

const (
	connections    = 64
	keyCount       = 10_000
	keysPerAccount = 10
)

// windows are the limits of each key, too high for any check to be refused.
var windows = []struct {
	name   string
	limit  int
	length time.Duration
}{
	{"second", 1_000, time.Second},
	{"minute", 50_000, time.Minute},
	{"hour", 1_000_000, time.Hour},
}

func secret(key int) string { return fmt.Sprintf("benchmark-secret-key-%05d", key) }

// config returns the workload as a config file.
func config() []byte {
	var text bytes.Buffer
	text.WriteString("plans:\n  - name: bench\n    rules:\n")
	for _, w := range windows {
		fmt.Fprintf(&text, "      - {name: %s, limit: %d, window: %.0fs}\n", w.name, w.limit, w.length.Seconds())
	}
	text.WriteString("accounts:\n")
	for key := range keyCount {
		if key%keysPerAccount == 0 {
			fmt.Fprintf(&text, "  - name: account%d\n    plan: bench\n    keys:\n", key/keysPerAccount)
		}
		fmt.Fprintf(&text, "      - {name: key%d, secret: %s}\n", key, secret(key))
	}
	return text.Bytes()
}

// requests returns the bytes of a check for each key.
func requests(address string) [][]byte {
	all := make([][]byte, keyCount)
	for key := range all {
		all[key] = fmt.Appendf(nil, "GET /check HTTP/1.1\r\nHost: %s\r\nX-API-Key: %s\r\n\r\n", address, secret(key))
	}
	return all
}
