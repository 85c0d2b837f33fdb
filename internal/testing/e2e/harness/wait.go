package harness

import (
	"testing"
	"time"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
)

// HangTimeout turns a hang into a failure. See [launch.HangTimeout].
const HangTimeout = launch.HangTimeout

// A wait is limited by its number of polls instead of by the clock. A wrong expectation then fails
// after about two minutes on an idle machine, and the wait gets longer as the machine gets slower.
const (
	pollInterval = 20 * time.Millisecond
	maxPolls     = 6000
)

// WaitFor polls read until it returns want. Unlike testify's Eventually, it calls read on the
// test's goroutine, so read may use this package's helpers.
func WaitFor[T comparable](tb testing.TB, what string, want T, read func() T) {
	tb.Helper()
	deadline := time.Now().Add(HangTimeout)
	for polls := 1; ; polls++ {
		got := read()
		if got == want {
			return
		}
		if polls == maxPolls || time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s: got %+v, want %+v", what, got, want)
		}
		time.Sleep(pollInterval)
	}
}

// WaitUntil waits for a condition to hold.
func WaitUntil(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	WaitFor(tb, what, true, condition)
}
