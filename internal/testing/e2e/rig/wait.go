package rig

import (
	"testing"
	"time"
)

// Patience bounds every wait. It turns a hang into a failure, and is far too
// long to be a claim about speed.
const Patience = time.Minute

const pollInterval = 20 * time.Millisecond

// WaitFor reads a value until it is the wanted one. Unlike testify's Eventually
// it reads on the test's goroutine, so read may use the rig's helpers.
func WaitFor[T comparable](tb testing.TB, what string, want T, read func() T) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for got := read(); got != want; got = read() {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s: got %+v, want %+v", what, got, want)
		}
		time.Sleep(pollInterval)
	}
}

// WaitUntil waits for a condition to hold.
func WaitUntil(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	WaitFor(tb, what, true, holds)
}
