package app

import (
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALazyDeadlineEndsACallWithinItsSlack(t *testing.T) {
	t.Parallel()
	type direction struct {
		set  func(net.Conn, time.Time) error
		call func(net.Conn, []byte) (int, error)
		peer func(net.Conn, []byte) (int, error)
	}
	for name, d := range map[string]direction{
		"read":  {net.Conn.SetReadDeadline, net.Conn.Read, net.Conn.Write},
		"write": {net.Conn.SetWriteDeadline, net.Conn.Write, net.Conn.Read},
		"both":  {net.Conn.SetDeadline, net.Conn.Read, net.Conn.Write},
	} {
		for _, earlier := range []time.Duration{time.Second, 9500 * time.Millisecond, 10500 * time.Millisecond, time.Hour} {
			t.Run(name+" after "+earlier.String(), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					const timeout = 10 * time.Second
					near, far := net.Pipe()
					conn, start := &lazyDeadlineConn{Conn: near}, time.Now()
					go func() { _, _ = d.peer(far, []byte{0}) }()
					require.NoError(t, d.set(conn, start.Add(earlier)))
					_, err := d.call(conn, []byte{0})
					require.NoError(t, err)

					require.NoError(t, d.set(conn, start.Add(timeout)))
					_, err = d.call(conn, []byte{0})
					require.ErrorIs(t, err, os.ErrDeadlineExceeded)
					assert.InDelta(t, timeout, time.Since(start), float64(deadlineSlack))
				})
			})
		}
	}
}

func TestALazyDeadlineCanBeLifted(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		conn := &lazyDeadlineConn{Conn: near}
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err := conn.Read([]byte{0})
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		require.NoError(t, conn.SetReadDeadline(time.Time{}))
		time.AfterFunc(time.Hour, func() { _ = far.Close() })
		_, err = conn.Read([]byte{0})
		require.ErrorIs(t, err, io.EOF)
	})
}
