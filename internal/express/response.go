package express

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
)

// response is an [http.ResponseWriter] whose memory serves a whole connection.
type response struct {
	header http.Header
	lines  []byte // the headers that were put
	status int
	body   []byte

	date []byte
	text []byte
}

func (r *response) Header() http.Header { return r.header }

// PutHeader adds a header without the map. It drops a value that would end its line.
func (r *response) PutHeader(name string, value []byte) {
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		r.lines = append(append(append(append(r.lines, "\r\n"...), name...), ": "...), value...)
	}
}

func (r *response) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *response) Write(p []byte) (int, error) {
	r.body = append(r.body, p...)
	return len(p), nil
}

// finish returns the response as it goes on the wire, and starts the next.
func (r *response) finish(last bool) []byte {
	if last {
		r.header["Connection"] = []string{"close"}
	}
	for name, values := range r.header {
		for _, value := range values {
			r.PutHeader(name, []byte(value))
		}
	}
	r.PutHeader("Date", r.date)

	status := cmp.Or(r.status, http.StatusOK)
	text := strconv.AppendInt(append(r.text[:0], "HTTP/1.1 "...), int64(status), 10)
	text = append(append(append(text, ' '), http.StatusText(status)...), r.lines...)
	text = strconv.AppendInt(append(text, "\r\nContent-Length: "...), int64(len(r.body)), 10)
	r.text = append(append(text, "\r\n\r\n"...), r.body...)

	clear(r.header)
	r.lines, r.status, r.body = r.lines[:0], 0, r.body[:0]
	return r.text
}
