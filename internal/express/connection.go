package express

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/net/http/httpguts"
)

// bufferSize bounds a request of the express lane, body included.
const bufferSize = 8 << 10

type connection struct {
	net.Conn
	listener *Listener
	peer     string
	incoming *bufio.Reader

	// A request is parsed from a view of incoming, which thus keeps it for net/http.
	view   bytes.Reader
	parser *bufio.Reader

	response response
	renewed  time.Time
	departure
}

func newConnection(l *Listener, conn net.Conn) *connection {
	c := &connection{
		Conn: conn, listener: l, peer: conn.RemoteAddr().String(),
		parser: bufio.NewReaderSize(nil, bufferSize), response: response{header: http.Header{}},
	}
	c.incoming = bufio.NewReaderSize(c, bufferSize)
	c.expectDeparture()
	return c
}

// serve answers requests, and returns the connection if net/http must go on with it.
func (c *connection) serve() (rest net.Conn) {
	defer func() {
		if cause := recover(); cause != nil {
			c.listener.config.Log.Error("a handler panicked", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	defer c.leave()
	closing := c.listener.closing
	defer context.AfterFunc(closing, func() { _ = c.SetReadDeadline(time.Now()) })()

	for c.renew(); closing.Err() == nil; {
		if _, err := c.incoming.Peek(1); err != nil {
			return nil
		}
		request, length := c.parse()
		if request == nil {
			_ = c.SetReadDeadline(time.Time{})
			return &handedOver{Conn: c.Conn, incoming: c.incoming}
		}
		c.answer(request)
		_, _ = c.incoming.Discard(length) // it is all buffered
		c.renew()
		last := closing.Err() != nil || c.response.header["Connection"] != nil
		if _, err := c.Write(c.response.finish(last)); err != nil || last {
			return nil
		}
	}
	return nil
}

func (c *connection) answer(r *http.Request) {
	*r = *r.WithContext(c.ctx) // spares an allocation
	c.timer.Reset(watchAfter)
	defer c.stopWatching()
	c.listener.config.Handler.ServeHTTP(&c.response, r)
}

// renew moves the idle deadline and the Date header on, once a second.
func (c *connection) renew() {
	if now := time.Now(); now.Unix() != c.renewed.Unix() {
		c.renewed, c.response.date = now, now.UTC().AppendFormat(c.response.date[:0], http.TimeFormat)
		_ = c.SetReadDeadline(now.Add(c.listener.config.IdleTimeout)) // a broken connection fails its next read
	}
}

// parse returns the next request and its length in bytes, if it has arrived
// whole and has nothing unusual about it.
func (c *connection) parse() (*http.Request, int) {
	arrived, _ := c.incoming.Peek(c.incoming.Buffered())
	c.view.Reset(arrived)
	c.parser.Reset(&c.view)
	r, err := http.ReadRequest(c.parser)
	unread := c.parser.Buffered() + c.view.Len()
	if err != nil || r.Proto != "HTTP/1.1" || r.Close || r.Host == "" || r.Header["Expect"] != nil ||
		r.ContentLength < 0 || r.ContentLength > int64(unread) ||
		(r.Method != http.MethodGet && r.Method != http.MethodPost) || !c.listener.config.Takes(r) {
		return nil, 0
	}
	for name := range r.Header {
		if !httpguts.ValidHeaderFieldName(name) { // "Content-Length : 5" must not pass for no body
			return nil, 0
		}
	}
	r.RemoteAddr = c.peer
	return r, len(arrived) - unread + int(r.ContentLength)
}

// handedOver is a connection whose first bytes have been read already.
type handedOver struct {
	net.Conn
	incoming *bufio.Reader
}

func (c *handedOver) Read(p []byte) (int, error) {
	return c.incoming.Read(p)
}

// CloseWrite lets net/http deliver an early refusal to a client that is still sending.
func (c *handedOver) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
