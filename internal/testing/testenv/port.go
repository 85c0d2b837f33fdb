package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreePort returns a TCP port that stays this test's, whether or not it listens.
// It lies below those that the system hands out, and holding its UDP twin keeps
// tests in any process from drawing it again.
func FreePort(tb testing.TB) string {
	tb.Helper()
	var config net.ListenConfig
	for {
		require.NoError(tb, tb.Context().Err())
		port := strconv.Itoa(10_000 + rand.IntN(20_000))
		twin, err := config.ListenPacket(tb.Context(), "udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { _ = twin.Close() })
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
