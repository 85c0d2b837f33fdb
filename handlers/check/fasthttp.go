package check

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/valyala/fasthttp"
)

// maxDiscardedBytes bounds how much of a body is read only to be thrown away.
const maxDiscardedBytes = 16 << 20

// FastHTTP serves checks, and passes other requests to next. The server must set
// StreamRequestBody, so that a body is read only once its sender is authorised.
func (h *Handler) FastHTTP(next fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(c *fasthttp.RequestCtx) {
		r := request{method: string(c.Method()), header: (*fastHeader)(&c.Request.Header), body: c.RequestBodyStream()}
		r.path, r.query = splitTarget(string(c.Request.Header.RequestURI()))
		if peer, ok := c.RemoteAddr().(*net.TCPAddr); ok {
			r.peer = peer.AddrPort().Addr().Unmap().WithZone("")
		}
		if r.body == nil {
			r.body = http.NoBody
		} else if length := c.Request.Header.ContentLength(); length > 0 {
			r.body = &fixedLengthBody{body: r.body, missing: length}
		}

		if _, err := url.PathUnescape(r.path); err != nil { // net/http rejects such paths before any handler runs
			c.Error("400 Bad Request", http.StatusBadRequest)
			c.SetConnectionClose()
		} else if isCheckPath(r.path) {
			// The request's header names were normalized during parsing, and the response's are
			// already canonical.
			c.Request.Header.DisableNormalizing()
			c.Response.Header.DisableNormalizing()
			// fasthttp's context ends when the server stops, not when the client disconnects, so it
			// is not used.
			h.serve(context.Background(), (*fastResponse)(&c.Response), &r)
		} else {
			next(c)
		}
		if c.Request.IsBodyStream() {
			// Closing a connection with much unread data resets it, and a client that is still
			// sending would lose the answer.
			_, _ = io.CopyN(io.Discard, r.body, maxDiscardedBytes)
		}
	}
}

// fixedLengthBody fails if a body is shorter than its Content-Length, which fasthttp does not check.
type fixedLengthBody struct {
	body    io.Reader
	missing int
}

func (b *fixedLengthBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	b.missing -= n
	if b.missing > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

type fastHeader fasthttp.RequestHeader

func (h *fastHeader) Values(name string) []string {
	found := (*fasthttp.RequestHeader)(h).PeekAll(name)
	values := make([]string, len(found))
	for i, value := range found {
		values[i] = string(value) // copied, because fasthttp reuses the bytes and package usage retains the route
	}
	return values
}

type fastResponse fasthttp.Response

func (w *fastResponse) PutHeader(name string, value []byte) {
	w.Header.AddBytesV(name, value)
}

func (w *fastResponse) Send(status int, body []byte) {
	w.Header.SetStatusCode(status)
	(*fasthttp.Response)(w).SetBody(body)
}
