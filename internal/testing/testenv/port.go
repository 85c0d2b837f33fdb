package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreePort returns a TCP port that is reserved for this test, whether or not the test listens on it.
// The port is below the ephemeral range, and the test holds the UDP port with the same number as a
// lock against tests in other processes.
func FreePort(tb testing.TB) string {
	tb.Helper()
	var config net.ListenConfig
	for {
		require.NoError(tb, tb.Context().Err())
		port := strconv.Itoa(10_000 + rand.IntN(20_000))
		lock, err := config.ListenPacket(tb.Context(), "udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { _ = lock.Close() })
		if listener, err := config.Listen(tb.Context(), "tcp", "127.0.0.1:"+port); err == nil {
			require.NoError(tb, listener.Close())
			return port
		}
	}
}

// FreeAddress is [FreePort] on the loopback address.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	return "127.0.0.1:" + FreePort(tb)
}
