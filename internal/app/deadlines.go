package app

import (
	"net"
	"time"
)

// deadlineSlack is how early or late a [lazyDeadlineConn] may time out.
const deadlineSlack = time.Second

// lazyDeadlineListener accepts each connection as a [lazyDeadlineConn].
type lazyDeadlineListener struct {
	net.Listener
}

func (l lazyDeadlineListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &lazyDeadlineConn{Conn: conn}, nil
}

// lazyDeadlineConn moves a deadline only when a read or write needs it moved.
// fasthttp sets three for each request, which took about 7% of a check's CPU time.
// It is for one goroutine: a new deadline does not reach a call that is under way.
type lazyDeadlineConn struct {
	net.Conn
	read, write deadline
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
