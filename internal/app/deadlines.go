package app

import (
	"net"
	"slices"
	"time"
)

// deadlineSlack is how early or late a [lazyDeadlineConn] may time out.
const deadlineSlack = time.Second

// wrappingListener wraps each connection that it accepts.
type wrappingListener struct {
	net.Listener
	wrap func(net.Conn) net.Conn
}

func (l wrappingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.wrap(conn), nil
}

// lazyDeadlineConn applies a deadline only at the next read or write, and only if it has changed by
// more than deadlineSlack. fasthttp sets three deadlines per request, and each one resets a runtime timer.
// It is not safe for concurrent use, because a new deadline does not affect a call in progress.
type lazyDeadlineConn struct {
	net.Conn
	read, write deadline
}

func withLazyDeadlines(conn net.Conn) net.Conn {
	return &lazyDeadlineConn{Conn: conn}
}

func (c *lazyDeadlineConn) SetDeadline(t time.Time) error {
	c.read.wanted, c.write.wanted = t, t
	return nil
}

func (c *lazyDeadlineConn) SetReadDeadline(t time.Time) error {
	c.read.wanted = t
	return nil
}

func (c *lazyDeadlineConn) SetWriteDeadline(t time.Time) error {
	c.write.wanted = t
	return nil
}

func (c *lazyDeadlineConn) Read(p []byte) (int, error) {
	c.read.apply(c.Conn.SetReadDeadline)
	return c.Conn.Read(p)
}

func (c *lazyDeadlineConn) Write(p []byte) (int, error) {
	c.write.apply(c.Conn.SetWriteDeadline)
	return c.Conn.Write(p)
}

type deadline struct {
	wanted, applied time.Time
}

func (d *deadline) apply(set func(time.Time) error) {
	if d.wanted.Sub(d.applied).Abs() > deadlineSlack {
		d.applied = d.wanted
		_ = set(d.applied) // a broken connection fails the read or write
	}
}

// halfCloser lets net/http deliver an early error response to a client that is still sending.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// writeTimeoutConn fails a write that makes no progress. net/http's own
// WriteTimeout covers the entire request, so it would also cut live pages, large
// downloads and delayed checks.
type writeTimeoutConn struct {
	halfCloser
}

func withWriteTimeout(conn net.Conn) net.Conn {
	return writeTimeoutConn{conn.(*net.TCPConn)}
}

func (c writeTimeoutConn) Write(p []byte) (written int, _ error) {
	const chunkSize = 32 << 10
	for chunk := range slices.Chunk(p, chunkSize) {
		_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // a broken connection fails the write
		n, err := c.halfCloser.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
